import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.text.offsets import TokenOffsets
from monitor.text.preprocessor import Preprocessor, TextSettings
from monitor.text.vocabulary import FIRST_PIECE, Vocabulary

PAPER = Preprocessor(TextSettings())
RICH = Preprocessor(TextSettings(shortest=1, longest=30, expressive=True))
TEXTS = st.lists(
    st.text(max_size=6)
    | st.sampled_from([" ", "#AbCd", "@a.b", "&amp;", "http://x", "İ", "😀", "don't", "'"])
).map("".join)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("@ann I took 2.5 Advil!! https://t.co/abc 😩", "<user> took <number> advil <url> <emoji>"),
        ("salt &amp;amp; pepper &#39;ok&#39;", "salt pepper ok"),
        ("𝐏𝐫𝐨𝐳𝐚𝐜 café doesn’t", "prozac cafe doesnt"),  # noqa: RUF001
        ("#FluShot #sideeffects", "flu shot sideeffects"),
        ("hydrochlorothiazide is long", "is long"),
    ],
)
def test_the_papers_rules(text, tokens):
    assert PAPER.tokens(text) == tokens.split()


def test_expressive_settings_keep_what_the_paper_drops():
    assert RICH.tokens("I can't?? Sooooo tired 😩😩") == ["i", "can't", "?", "soo", "tired", "😩"]


def test_a_word_is_located_inside_its_chunk():
    text = "😀 ugh...#Seroquel,again"
    position = RICH.tokens(text).index("seroquel")
    start, end = TokenOffsets(text, RICH)[position]
    assert text[start:end] == "Seroquel"


@given(TEXTS, st.sampled_from([PAPER, RICH]))
def test_every_token_has_a_place_and_is_counted_by_its_space(text, preprocessor):
    tokens = preprocessor.tokens(text)
    assert preprocessor.normalise(text).count(" ") == len(tokens)
    offsets = TokenOffsets(text, preprocessor)
    spans = [offsets[at] for at in range(len(tokens))]
    assert all(0 <= start < end <= len(text) and not text[start].isspace() for start, end in spans)


@given(TEXTS, TEXTS)
def test_tokens_do_not_depend_on_what_came_before(first, second):
    assert RICH.tokens(f"{first} {second}") == RICH.tokens(first) + Preprocessor(RICH.settings).tokens(second)


def test_a_misspelling_shares_most_pieces_with_its_drug():
    rows = Vocabulary(words=[], buckets=16384).describe(["seroquel", "seroquil", "umbrella"])
    right, slip, other = (set(row[FIRST_PIECE:]) - {0} for row in rows.tolist())
    assert len(right) == 15
    assert len(right & slip) >= 9
    assert not right & other


def test_each_token_of_a_chunk_has_its_own_place():
    text = "  so \u201cXanax\u201d,can\u2019t-sleep!\n\nhelp"
    offsets = TokenOffsets(text, RICH)
    spans = [text[slice(*offsets[at])] for at in range(len(RICH.tokens(text)))]
    assert spans == ["so", "Xanax", "can\u2019t", "sleep", "!", "help"]


def test_a_ligature_cannot_multiply_a_posts_length():
    assert RICH.normalise("a\ufdfab \u338e").split() == ["a", "b", "mg"]
