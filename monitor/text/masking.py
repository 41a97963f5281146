"""Takes handles, e-mail addresses and phone numbers out of a text that will be published."""

import re
from collections.abc import Callable

# Reddit writes an underscore as \_, and copied text has invisible marks and odd spaces and dashes.
_NAME = r"(?:\\_|[\w\u200b-\u200f\u2060-\u2069])+"
_GAP = r"[\ ().\u00a0\u202f\u2010-\u2014-]"
_EMAIL = r"(?<![\w@]) \w[\w.+'\\-]{0,63} @ [\w-]{1,63} (?: \.[\w-]{1,63} ){1,6}"
_HANDLE = rf"(?: [@\uff20] | &\#(?:64|x40); ) {_NAME} (?: [.@-]{_NAME} )*"
_PROFILE = rf"""
    \b ( (?: u(?! / (?:[md]?l|kg|day|h|hrs?|week) \b) | (?<=/)users?
           | (?:twitter|x|instagram|facebook|threads)\.(?:com|net) | bsky\.app/profile | t\.me | wa\.me )
    / ) -? {_NAME} (?: [.:-]+{_NAME} )*
"""
_PHONE = rf"""
    (?: (?=\+) | (?<![\w/]) (?<!\d\.) | (?<=\d{{4}}/) (?=\d+{_GAP}) | (?<=tel/) ) (?:
          (?:\+|00) \d (?: {_GAP}{{0,3}} \d ){{6,14}}
        | (?: 1{_GAP}? )? \(? \d{{3}} {_GAP}{{0,3}} \d{{3}} {_GAP}{{0,3}} \d{{4}}
        | \(? 0 \d (?: {_GAP}{{0,2}} \d ){{7,9}}
        | \d{{3}} [.\u2011-] \d{{4}}
    ) (?: (?:x|ext)\d{{1,5}} )? (?! \w | \ ?(?:mg|mcg|iu|ml|k?cal|calorie|unit|milli[a-z]+|micro[a-z]+)s?\b )
"""
# Each has a quick prefilter, since trying its pattern at every position is slow.
_MASKS = [
    (re.compile(prefilter).search, re.compile(pattern, re.VERBOSE | re.IGNORECASE).sub, replacement)
    for prefilter, pattern, replacement in (
        (r"@[\w-]+\.\w", _EMAIL, "[email]"),
        (r"[@\uff20&]", _HANDLE, "@user"),
        (r"/(?<=[uUmMtTeErRsS]/)", _PROFILE, r"\1user"),
        (rf"[0-9](?:{_GAP}{{0,3}}[0-9]){{6}}", _PHONE, "[phone]"),
    )
]


def mask(text: str, uncensor: Callable[[str], str] = str) -> str:
    """The text with each of those replaced by a fixed word."""
    for may_match, replace, replacement in _MASKS:
        if may_match(text):
            text = replace(replacement, text)
    return text
