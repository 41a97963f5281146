"""Parses the platforms' timestamp formats."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_tz
from functools import lru_cache

from monitor.posts.post import ParseError

_LAST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
# Java prints zones by name. `parsedate_tz` knows those of North America.
_ZONES = {
    "WET": "+0000", "WEST": "+0100", "BST": "+0100", "CET": "+0100", "CEST": "+0200",
    "EET": "+0200", "EEST": "+0300", "MSK": "+0300", "SGT": "+0800", "HKT": "+0800",
    "JST": "+0900", "KST": "+0900", "AEST": "+1000", "AEDT": "+1100", "NZST": "+1200",
    "NZDT": "+1300", "BRT": "-0300",
}  # fmt: skip
_OFFSET = re.compile(r" (?:GMT|UTC)?([+-]\d\d):?(\d\d)(?: \(.*\))?")
_DAY_FIRST = re.compile(r"\d\d?-[A-Za-z]{3}-\d{4} \d\d?:\d\d[AP]M")
"""As Meltwater writes them."""
_KNOWN_ZONES = {"UTC", "GMT", "EST", "EDT", "CST", "CDT", "MST", "MDT", "PST", "PDT"}


def seconds(time: str | float | None) -> float | None:
    """Seconds since 1970. A time without a zone is in UTC; a number's size tells its unit."""
    if not time:
        return None
    parsed = _from_text(time) if isinstance(time, str) else _from_number(time)
    if not 0 <= parsed < _LAST:
        raise ParseError("wrong_type", "the time is not between the years 1970 and 9998")
    return parsed


def received(milliseconds: int) -> float:
    """A record's timestamp in seconds. Some producers stamp in finer units, and some not at all."""
    return max(_from_number(milliseconds / 1000), 0)


def _from_number(number: float) -> float:
    for unit in (1, 1e3, 1e6, 1e9):
        if number / unit < 1e11:
            return number / unit
    return -1


@lru_cache(maxsize=4096)
def _from_text(text: str) -> float:
    try:
        if len(text) == 14 and text.isdigit():
            text = f"{text[:8]}T{text[8:]}"
        if text[:9].isdigit() and len(text) != len("20240105"):
            return _from_number(float(text))
        if text[:4].isdigit():
            parsed = datetime.fromisoformat(text.removesuffix(" UTC"))
            return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
        if _DAY_FIRST.fullmatch(text):
            return datetime.strptime(text, "%d-%b-%Y %I:%M%p").replace(tzinfo=UTC).timestamp()
        parts = [_ZONES.get(part, part) for part in _OFFSET.sub(r" \1\2", text).split()]
        named = {part for part in parts[3:] if part.isalpha() and part.isupper()}
        if named <= _KNOWN_ZONES and (fields := parsedate_tz(" ".join(parts))):
            return datetime(*fields[:6], tzinfo=UTC).timestamp() - (fields[9] or 0)
    except ValueError, OverflowError:
        pass
    raise ParseError(
        "wrong_type",
        "the time is not ISO 8601, Twitter's form or a Unix time; for a table, see --time-format",
    )
