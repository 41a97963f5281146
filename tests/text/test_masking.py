import pytest

from monitor.text.masking import mask


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("@ann_1 hi .@bob", "@user hi .@user"),
        ("thanks @ann@example.social and @bob.bsky.social.", "thanks @user and @user."),
        ("ask /u/some-one", "ask /u/user"),
        ("mail a.b+c@example.co.uk!", "mail [email]!"),
        ("call (202) 555-0143 or 1-800-555-0199", "call [phone] or [phone]"),
        ("ring +44 7700 900123, 07700 900123 or 020 7946 0018", "ring [phone], [phone] or [phone]"),
        ("202 - 555 - 0143 call me", "[phone] call me"),
        ("202\u2011555\u20110143,2025550199", "[phone],[phone]"),
        ("u/ann\\_77, @\u2066bob\u2069, a.o'neil\\_1@example.org", "u/user, @user, [email]"),
        ("example.social/users/ann/1", "example.social/users/user/1"),
        ("so...ann.lee@example.org, mail:-bob@example.org", "[email], mail:-[email]"),
        ("WhatsApp+447700900123, 202-555-0143x12, tel/2025550143", "WhatsApp[phone], [phone], tel/[phone]"),
        ("202-555-0143/202-555-0199", "[phone]/[phone]"),
        ("text 2025550143", "text [phone]"),
        ("https://x.com/ann/status/1", "https://x.com/user/status/1"),
        ("https://example.social/@ann/1", "https://example.social/@user/1"),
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
        "100 U/mL, 20 u/day",
        "500-1000 milligrams",
    ],
)
def test_doses_and_dates_stay(text):
    assert mask(text) == text
