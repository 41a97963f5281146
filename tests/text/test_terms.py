import pytest

from monitor.errors import FatalError
from monitor.text.drugs import Drugs
from monitor.text.reactions import Reactions
from monitor.text.terms import CustomTerms, words

DRUGS, REACTIONS = Drugs.shipped(), Reactions.shipped()


def found(table, text):
    spelled = words(text)
    return [(" ".join(spelled[span.start : span.stop]), meaning) for span, meaning in table.search(spelled)]


@pytest.mark.parametrize("name", ["Seroquel", "seroquil", "QUETIAPINE", "Seroquel XR"])
def test_brands_generics_and_misspellings_count_together(name):
    assert found(DRUGS, f"on #{name}, again") == [(name.lower(), ("quetiapine",))]


@pytest.mark.parametrize(
    ("name", "ingredients"),
    [
        ("xans", "alprazolam"),
        ("vitamin D", "vitamin d"),
        ("antibiotics", "antibiotics (class)"),
        ("Percocet", "acetaminophen+oxycodone"),
        ("Kaftrio", "elexacaftor+ivacaftor+tezacaftor"),
        ("co-amoxiclav", "amoxicillin+clavulanate"),
        ("mefenamic acid", "mefenamic acid"),
        ("Skyrizi", "risankizumab"),
        ("TB-500", "tb-500"),
        ("flu jab", "influenza vaccine"),
        ("COVID-19 booster", "covid-19 vaccine"),
        ("vaccinated against shingles", "zoster vaccine"),
        ("MMR shots", "measles vaccine+mumps vaccine+rubella vaccine"),
    ],
)
def test_every_ingredient_is_named(name, ingredients):
    assert ["+".join(meaning) for _, meaning in found(DRUGS, name)] == [ingredients]


def test_ordinary_words_that_are_brands_are_named_only_when_the_tagger_marks_them():
    assert not found(DRUGS, "Today Yasmin played a sonata, her muse; plan B is to commit and react. @xanax")
    assert DRUGS.name(["yasmin"]) == ("drospirenone", "ethinyl estradiol")
    assert DRUGS.name(["moderna"]) == ("covid-19 vaccine",)


def test_a_marked_name_is_corrected_by_one_letter_and_no_more():
    assert DRUGS.name(["dupixemt"]) == ("dupilumab",)
    assert DRUGS.name(["dorvastatin"]) == ()


@pytest.mark.parametrize(
    ("phrase", "term"),
    [
        ("can't sleep", "insomnia"),
        ("inability to sleep", "insomnia"),
        ("my left shoulder aches", "shoulder pain"),
        ("severe aching in both knees", "knee pain"),
        ("loosing my hair", "hair loss"),
        ("pancreatitus", "pancreatitis"),
        ("gained 40 lbs", "weight gain"),
        ("Guillain-Barré", "guillain-barre syndrome"),
        ("uveitis", "uveitis"),
        ("quixotic zugzwang", "other"),
    ],
)
def test_a_lay_phrase_gets_its_term(phrase, term):
    assert REACTIONS.name(words(phrase)).name == term


def test_terms_have_ontology_codes_and_seriousness():
    assert REACTIONS.name(["nauseous"]) == ("nausea", "HP:0002018", False)
    assert REACTIONS.name(["pancreatitis"]) == ("pancreatitis", "HP:0001733", True)
    assert REACTIONS.name(["lymphoma"]).serious
    assert not REACTIONS.name(words("nothing fits any more")).serious
    assert len(set(REACTIONS.entries.values())) > 3000


def test_a_team_can_add_and_remove_terms(tmp_path):
    path = tmp_path / "terms.toml"
    path.write_text(
        'never = ["caffeine"]\n[drugs]\n"zavolimab+aspirin" = ["Zavo Plus"]\n[reactions]\nnausea = ["the ick"]'
    )
    custom = CustomTerms.read(path)
    drugs = Drugs.shipped(custom)
    assert found(drugs, "caffeine and zavo plus") == [("zavo plus", ("zavolimab", "aspirin"))]
    assert drugs.with_placeholders("took zavo plus and advil ") == "took anydrug anydrug and advil "
    assert Reactions.shipped(custom).name(["the", "ick"]) == REACTIONS.name(["nausea"])


def test_a_wrong_terms_file_is_named(tmp_path):
    (tmp_path / "terms.toml").write_text("[drug]\na = []")
    with pytest.raises(FatalError, match=r"terms\.toml: drug: Extra"):
        CustomTerms.read(tmp_path / "terms.toml")


@pytest.mark.parametrize("phrase", ["", "512", "dichlorodiphenyltrichloroethane"])
def test_a_phrase_without_a_word_is_refused_at_the_start(tmp_path, phrase):
    (tmp_path / "terms.toml").write_text(f'[drugs]\nddt = ["{phrase}"]')
    with pytest.raises(FatalError, match="a phrase for ddt has no word"):
        CustomTerms.read(tmp_path / "terms.toml")
