"""From tags to cases, first with tags given and then with the shipped model's."""

import numpy as np
import pytest

from monitor.errors import FatalError
from monitor.events.cases import find_drugs, tagged_reactions
from monitor.events.codes import read_codes
from monitor.tasks import BLAMED, DRUG, REACTION_BEGIN, REACTION_INSIDE, SERIOUS_OUTCOME, TAGS
from monitor.text.drugs import Drugs
from monitor.text.reactions import Reactions
from tests.rig.pipeline import values

DRUGS, REACTIONS = Drugs.shipped(), Reactions.shipped()
MARKS = {
    "B": [REACTION_BEGIN],
    "I": [REACTION_INSIDE],
    "D": [DRUG],
    "X": [DRUG, BLAMED],
    "S": [SERIOUS_OUTCOME],
    "": [],
}


def decoded(marked):
    words, marks = zip(*(token.partition("/")[::2] for token in marked.split()), strict=True)
    tags = np.zeros((len(words), len(TAGS)), np.float32)
    for row, mark in zip(tags, marks, strict=True):
        row[MARKS[mark]] = 0.9
    return tagged_reactions(words, tags, find_drugs(words, tags, DRUGS), REACTIONS)


def reactions(text, **settings):
    return [
        reaction for event in values("adr", {"text": text}, **settings) for reaction in event["reactions"]
    ]


@pytest.mark.parametrize(
    ("marked", "blame"),
    [
        ("zoloft/X gave me nausea/B , zofran/D helped", {"nausea": "sertraline"}),
        (
            "zoloft/X : nausea/B hair/B loss/I , prozac/X : rash/B",
            {"nausea": "sertraline", "hair loss": "sertraline", "rash": "fluoxetine"},
        ),
        ("nausea/B from zoloft/X , rash/B from prozac/X", {"nausea": "sertraline", "rash": "fluoxetine"}),
        ("zoloft/X and prozac/X gave me nausea/B", {"nausea": "sertraline fluoxetine"}),
        (
            "zoloft/X gave me nausea/B . rash/B from prozac/X . cough/B too",
            {"nausea": "sertraline", "rash": "fluoxetine", "cough": "fluoxetine"},
        ),
        ("had shingrix/D . the shot/X gave me fever/B", {"fever": "zoster vaccine"}),
        ("zavolimab/X gave me nausea/B so i took zofran/D", {"nausea": ""}),
    ],
)
def test_each_reaction_goes_to_its_own_drugs(marked, blame):
    found = {
        one.term.name: " ".join(name for drug in one.blamed for name in drug.ingredients)
        for one in decoded(marked)
    }
    assert found == blame


def test_an_outcome_makes_every_reaction_serious_and_a_term_only_itself():
    assert [one.serious for one in decoded("yaz/X : stroke/B , nausea/B")] == [True, False]
    assert [one.serious for one in decoded("yaz/X : rash/B , nausea/B , hospitalized/S")] == [True, True]


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("Trulicity gave me pancreatitis", "pancreatitis"),
        ("Tegretol gave me Stevens-Johnson syndrome", "stevens-johnson syndrome"),
        ("Nuvaring gave me a pulmonary embolism", "pulmonary embolism"),
        ("Celebrex gave me a stroke", "stroke"),
        ("Farxiga gave me ketoacidosis", "ketoacidosis"),
        ("The tetanus shot gave me Guillain-Barré", "guillain-barre syndrome"),
    ],
)
def test_a_serious_reaction_is_flagged_with_its_own_term(text, term):
    (reaction,) = reactions(text)
    assert reaction["term"] == term
    assert reaction["serious"]
    assert reaction["ingredients"]


def test_a_name_that_no_table_has_is_listed_without_ingredients():
    (event,) = values("adr", {"text": "Zavolimab gave me a rash"})
    assert event["drugs"] == [{"text": "Zavolimab", "start": 0, "end": 9, "ingredients": []}]


def test_a_teams_name_is_read_as_a_drug_by_the_model(tmp_path):
    (tmp_path / "terms.toml").write_text(
        '[drugs]\nsemaglutide = ["tuesday pen"]\n"rsv vaccine" = ["winter poke"]'
    )
    text = "The tuesday pen gave me a headache"
    assert not values("drug", {"text": text})
    (reaction,) = reactions(text, terms=tmp_path / "terms.toml")
    assert reaction["ingredients"] == ["semaglutide"]
    (event,) = values("vaccination", {"text": "Got my winter poke today"}, terms=tmp_path / "terms.toml")
    assert event["drugs"][0]["ingredients"] == ["rsv vaccine"]


def test_spans_hold_after_masking_and_late_in_a_long_post():
    text = (
        "mail ann.lee@example.org or 202-555-0143. "
        + "We walked the dog along the river. " * 60
        + "X@nax made me so drowsy"
    )
    (event,) = values("adr", {"text": text})
    shown = event["post"]["text"]
    assert [shown[span["start"] : span["end"]] for span in event["drugs"]] == ["X@nax"]
    assert [shown[span["start"] : span["end"]].removeprefix("so ") for span in event["reactions"]] == [
        "drowsy"
    ]


@pytest.mark.parametrize(
    ("text", "terms"),
    [("no nausea but I can't sleep", ["insomnia"]), ("Did it help? No, nausea all day", ["nausea"])],
)
def test_a_bundle_without_a_tagger_lists_the_tables_phrases_unless_denied(text, terms):
    found = reactions(f"Zoloft: {text}", model="paper", threshold_adr=1e-9)
    assert [(one["term"], one["ingredients"]) for one in found] == [(term, ["sertraline"]) for term in terms]


def test_a_teams_codes_replace_the_ontologys(tmp_path):
    (tmp_path / "codes.csv").write_bytes(
        b"\xef\xbb\xbfOur codes\r\n\r\nCode;Term\r\n17.0;Diarrhoea\r\n18;Unheard of\r\n"
    )
    text = "Metformin gave me diarrhea and a headache"
    assert [one["code"] for one in reactions(text)] == ["HP:0002014", "HP:0002315"]
    assert [one["code"] for one in reactions(text, codes=tmp_path / "codes.csv")] == ["17", None]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("nausea,1", "no header"),
        ("term,code\nnausea,1\nnausea,2", "line 3: nausea already has"),
        ("term,code\nxyzzy,1", "no row"),
    ],
)
def test_a_wrong_codes_file_is_named(tmp_path, table, cause):
    (tmp_path / "codes.csv").write_text(table)
    with pytest.raises(FatalError, match=cause):
        read_codes(tmp_path / "codes.csv", REACTIONS)


def test_a_code_with_a_letter_keeps_its_decimal(tmp_path):
    (tmp_path / "codes.csv").write_text("term,code\nnausea,R11.0\n")
    assert read_codes(tmp_path / "codes.csv", REACTIONS) == {"nausea": "R11.0"}
