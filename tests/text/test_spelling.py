import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.models.bundle import Bundle
from monitor.text.offsets import TokenOffsets

PREPROCESSOR = Bundle.open("distilled").preprocessor()


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("my v@ccine,", "my vaccine,"),
        ("B00ster sh0t", "booster shot"),
        ("Pr0zac and A$pirin", "prozac and aspirin"),
        ("W*llb*trin", "wellbutrin"),
        ("#zoloftwithdrawal", "zoloft withdrawal"),
        ("#cantsleepagain", "cant sleep again"),
        ("#HairLoss #joint_pain", "hair loss joint pain"),
    ],
)
def test_it_reads_as_if_spelt_plainly(written, plain):
    assert PREPROCESSOR.tokens(written) == PREPROCESSOR.tokens(plain)


@pytest.mark.parametrize(
    ("written", "tokens"),
    [("b12 h1n1", "b12 h1n1"), ("5mile", "<number> mile"), ("@xanax", "<user>"), ("#zavolimab", "zavolimab")],
)
def test_what_is_not_censored_stays(written, tokens):
    assert PREPROCESSOR.tokens(written) == tokens.split()


def test_a_restored_word_points_at_what_was_written():
    text = "(X@nax), #nightsweats"
    offsets = TokenOffsets(text, PREPROCESSOR)
    assert [text[slice(*offsets[at])] for at in range(4)] == ["X@nax", ",", "night", "sweats"]


@given(st.text("ao0@*#$!(_ xnİ", max_size=30))
def test_every_token_has_offsets(text):
    offsets = TokenOffsets(text, PREPROCESSOR)
    for at in range(offsets.normalised.count(" ")):
        assert 0 <= offsets[at][0] < offsets[at][1] <= len(text)
