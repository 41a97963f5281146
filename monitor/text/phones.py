"""Finds phone numbers, and leaves doses and dates alone."""

import re
from contextlib import suppress
from itertools import pairwise

_GAP = r"[\ ().\u00a0\u202f\u3000\uff08\uff09\uff0d\u2010-\u2014\u2212-]"
HAS_DIGITS = re.compile(rf"\d(?:{_GAP}{{0,3}}\d){{6}}")
_UNIT = r"\ ?(?:mgs?|mcg|[iu]u?|ml|g|kgs?|lbs?|k?cal|calories?|units?|steps|milli[a-z]+|micro[a-z]+)\b"
_START = rf"""(?: (?=[+\uff0b]) | (?<![\w/$£€]) (?<!\d[.,:])
    | (?<=\d{{4}}/) (?=\d+{_GAP}) | (?<=tel/) | (?<=\d{{4}},) )"""
_END = rf"(?: (?:x|ext)\d{{1,5}} )? (?! \w | {_UNIT} )"
# Their form alone tells these, even where the number is not in service.
_BY_FORM = re.compile(
    rf"""{_START} (?:
          (?:[+\uff0b]|00) \d (?: {_GAP}{{0,3}} \d ){{6,14}}
        | (?: 1{_GAP}? )? \(? \d{{3}} {_GAP}{{0,3}} \d{{3}} {_GAP}{{0,3}} \d{{4}}
        | (?! \d\d-\d\d-\d\d\ \d\d-\d\d-\d\d ) \(? 0 \d (?: {_GAP}{{0,2}} \d ){{7,9}}
        | 0 \d{{2,4}} \ ?/\ ? \d{{3}} (?: {_GAP}? \d ){{3,5}}
        | (?: \d{{3}} / )? \d{{3}} [.\u2011-] \d{{4}}
    ) {_END} (?! {_GAP} \d{{3}} )""",
    re.VERBOSE | re.IGNORECASE,
)
_CANDIDATE = re.compile(
    rf"{_START} \(? \d (?: {_GAP}{{0,3}} \d ){{7,24}}+ {_END}", re.VERBOSE | re.IGNORECASE
)
_DATE = r"""(?: (?:19|20)\d\d (?: [01]\d[0-3]\d | [.\ -] [01]?\d [.\ -] [0-3]?\d )
    | [0-3]?\d [.\ -] [0-3]?\d [.\ -] (?:19|20)\d\d | [0-3]?\d - [0-3]?\d - \d\d )"""
_DATES = re.compile(rf"{_DATE} (?: \ \d\d? | [\ \u2013-]{{1,3}} {_DATE} )?", re.VERBOSE)
_LADDER = re.compile(r"[1-9]\d{0,3}(?:\.5)?(?:-[1-9]\d{0,3}(?:\.5)?)+")
_YEARS = re.compile(r"(?:(?:19|20)\d\d\D*)+")
_REGIONS = """IN US GB ES FR DE IT BR MX CN JP KR ID PH PK BD NG KE ZA EG TR RU PL PT NL SE NO DK AU SG
HK MY TH VN AR CO CL PE AE SA""".split()
_MAX_DIGITS = 15
_MAX_CHECKED = 40
"""Candidates in one text. Any further ones are masked unchecked, so that a text's cost is bounded."""


def mask_phones(text: str) -> str:
    """The text with `[phone]` for each number."""
    checked = 0

    def by_form(match: re.Match[str]) -> str:
        return match[0] if _DATES.fullmatch(match[0]) or _is_dose_ladder(match[0]) else "[phone]"

    def by_numbering_plan(match: re.Match[str]) -> str:
        nonlocal checked
        if _is_quantity(match[0]) or _is_dose_ladder(match[0]):
            return match[0]
        checked += 1
        return "[phone]" if checked > _MAX_CHECKED or _is_phone(match[0]) else match[0]

    return _CANDIDATE.sub(by_numbering_plan, _BY_FORM.sub(by_form, text))


def _is_quantity(candidate: str) -> bool:
    """A date, a span of years, decimals, or a ladder of round doses such as "25-50-100-150"."""
    groups = re.findall(r"\d+", candidate)
    round_doses = all(len(group) <= 4 and group[0] != "0" and int(group) % 5 == 0 for group in groups)
    return bool(round_doses or _DATES.fullmatch(candidate) or _YEARS.fullmatch(candidate)) or any(
        len(group) == 1 for group in groups[2:]
    )


def _is_dose_ladder(candidate: str) -> bool:
    """Rising steps that at most double, such as "500-1000" or "37.5-75-150"."""
    if not _LADDER.fullmatch(candidate):
        return False
    doses = [float(dose) for dose in candidate.split("-")]
    return all(low < high <= 2 * low for low, high in pairwise(doses)) and (
        len(doses) > 2 or not any(dose % 25 for dose in doses)
    )


def _is_phone(candidate: str) -> bool:
    import phonenumbers  # Most runs never need it.

    digits = phonenumbers.normalize_digits_only(candidate)
    if len(digits) > _MAX_DIGITS:
        return len(re.findall(r"\d+", candidate)) > 1  # Several numbers side by side, or a card's.
    national = int(digits)
    numbers = [
        phonenumbers.PhoneNumber(phonenumbers.country_code_for_region(region), national)
        for region in _REGIONS
    ]
    with suppress(phonenumbers.NumberParseException):
        numbers.append(phonenumbers.parse(f"+{digits}"))
    return any(map(phonenumbers.is_valid_number, numbers))
