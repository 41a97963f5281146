import pytest

from monitor.models.bundle import Bundle
from monitor.text.masking import mask


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("@ann_1 hi .@bob", "@user hi .@user"),
        ("thanks @ann@example.social and @bob.bsky.social.", "thanks @user and @user."),
        ("ask /u/some-one", "ask /u/user"),
        ("ig...instagram.com/john or see...john.bsky.social", "ig...instagram.com or see...@user"),
        (
            "facebook.com?id=123 example.com:8080/john example.com#john",
            "facebook.com example.com example.com",
        ),
        ("john.bsky.social.Follow me", "@user me"),
        ("030/1234567 or 0171/1234567 or 415/555-2671", "[phone] or [phone] or [phone]"),
        ("john.smith&#64;gmail.com or jo@gmail.con", "[email] or [email]"),
        ("mail a.b+c@example.co.uk!", "mail [email]!"),
        ("call (202) 555-0143 or 1-800-555-0199", "call [phone] or [phone]"),
        ("ring +44 7700 900123, 07700 900123 or 020 7946 0018", "ring [phone], [phone] or [phone]"),
        ("202 - 555 - 0143 call me", "[phone] call me"),
        ("202\u2011555\u20110143,2025550199", "[phone],[phone]"),
        ("u/ann\\_77, @\u2066bob\u2069, a.o'neil\\_1@example.org", "u/user, @user, [email]"),
        ("example.social/users/ann/1", "example.social"),
        ("so...ann.lee@example.org, mail:-bob@example.org", "[email], mail:-[email]"),
        ("WhatsApp+447700900123, 202-555-0143x12, tel/2025550143", "WhatsApp[phone], [phone], tel/[phone]"),
        ("202-555-0143/202-555-0199", "[phone]/[phone]"),
        ("text 2025550143", "text [phone]"),
        ("https://x.com/ann/status/1", "https://x.com"),
        ("https://example.social/@ann/1", "https://example.social"),
        (
            "pay paypal.me/annlee, (https://ann.substack.com/p/1?x=2).",
            "pay paypal.me, (https://substack.com).",
        ),
        ("see ann.wordpress.com or www.example.co.uk/~ann", "see wordpress.com or example.co.uk"),
        ("https://ann:pw@10.0.0.1/x venmo.com/u/ann $annlee", "https://link venmo.com $user"),
        ("ask ann.bsky.social or u/h-name", "ask @user or u/user"),
        ("at://did:plc:abc123/app.bsky.feed.post/1 did:web:ann.org.", "@user @user."),
        ("ann @ example . com, ann [at] example [dot] org", "[email], [email]"),
        ("ann at example dot com dot au", "[email]"),
        ("ann.lee at gmail.com or ann(at)example.net", "[email] or [email]"),
        ("98765 43210 or 612 345 678", "[phone] or [phone]"),
        ("(11) 91234-5678, 138 0013 8000, 9123 4567", "[phone], [phone], [phone]"),
        ("\uff10\uff19\uff10\uff0d\uff11\uff12\uff13\uff14\uff0d\uff15\uff16\uff17\uff18", "[phone]"),
        ("wa 919876543210", "wa [phone]"),
    ],
)
def test_personal_details_are_masked(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "500-1000 mg on 2024-01-02 at 10:30",
        "50,000 IU, 120/80, 2019-2021",
        "up @ 5",
        "metformin 500-1000 twice, 800-1200 a day, 250-500-1000 or 37.5-75-150-225, levo 88-100-112 then",
        "2021-03-15 - 2021-04-12 and 15.03.2021-12.04.2021 and 03-15-21 04-12-21",
        "took 50mg@night.Then a rash, so I took it @8pm",
        "30 U/night, 5000 u/dose, 100 u/min, and the u/s showed a cyst",
        "felt sick.no/little sleep, nausea.so/very tired",
        "worse at night . social anxiety too",
        "100 U/mL, 20 u/day",
        "500-1000 milligrams",
        "on 02.01.2024, 01-02-2024 and 20240102",
        "went 25 50 100 150 and then 0.25 0.5 1.0 1.7 2.4",
        "2018 2019 2020, 12 000 000 units",
        "so.tired.today and/or sick. Order at walgreens.com for $12 or $PFE",
    ],
)
def test_doses_and_dates_stay(text):
    assert mask(text) == text


def test_a_censored_word_is_no_handle():
    uncensor = Bundle.open("distilled").preprocessor().uncensor
    assert mask("my v@ccine, X@nax and cc@annlee", uncensor) == "my v@ccine, X@nax and cc@user"
