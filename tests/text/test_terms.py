import pytest

from monitor.errors import FatalError
from monitor.text.terms import Terms

DRUGS, REACTIONS = Terms.shipped()


def found(terms, text):
    return [(text[start:end], meaning) for start, end, meaning in terms.find(text)]


@pytest.mark.parametrize("name", ["Seroquel", "seroquil", "QUETIAPINE", "Seroquel XR"])
def test_brands_generics_and_slips_count_together(name):
    assert found(DRUGS, f"on #{name}, again") == [(name, ("quetiapine",))]


def test_slang_supplements_classes_and_combinations():
    meanings = [meaning for _, meaning in found(DRUGS, "xans, vitamin D, antibiotics and Percocet")]
    assert meanings == [
        ("alprazolam",),
        ("vitamin d",),
        ("antibiotics (class)",),
        ("acetaminophen", "oxycodone"),
    ]


def test_ordinary_words_that_are_brands_do_not_match():
    assert not found(DRUGS, "Today Yasmin played a sonata, her muse; plan B is to commit and react. @xanax")


def test_a_reaction_gets_a_plain_term_unless_it_is_denied():
    assert found(REACTIONS, "no nausea but I can’t sleep") == [("can’t sleep", ("insomnia",))]  # noqa: RUF001


def test_a_team_can_add_and_remove_terms(tmp_path):
    own = tmp_path / "terms.toml"
    own.write_text(
        'never = ["caffeine"]\n[drugs]\n"zavolimab+aspirin" = ["Zavo Plus"]\n[reactions]\nhiccups = ["hiccuping"]'
    )
    drugs, reactions = Terms.shipped(own)
    assert found(drugs, "caffeine and zavo plus") == [("zavo plus", ("zavolimab", "aspirin"))]
    assert found(reactions, "hiccuping") == [("hiccuping", ("hiccups",))]


def test_a_wrong_terms_file_is_named(tmp_path):
    (tmp_path / "terms.toml").write_text("[drug]\na = []")
    with pytest.raises(FatalError, match=r"terms\.toml: drug: Extra"):
        Terms.shipped(tmp_path / "terms.toml")


@pytest.mark.parametrize(("text", "count"), [("no nausea today", 0), ("Did it help? No, nausea all day", 1)])
def test_a_denial_does_not_reach_past_a_comma(text, count):
    assert len(Terms.shipped()[1].find(text)) == count
