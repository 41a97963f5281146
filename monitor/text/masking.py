"""Takes handles, addresses, links and phone numbers out of a text that will be published."""

import re
from collections.abc import Callable
from functools import cache

from publicsuffixlist import PublicSuffixList

from monitor.text.phones import HAS_DIGITS, mask_phones

_FLAGS = re.VERBOSE | re.IGNORECASE
# Reddit writes an underscore as \_, and copied text has invisible marks.
_NAME = r"(?:\\_|[\w\u200b-\u200f\u2060-\u2069])+"
_AT_SIGN = r"(?: [@\uff20] | &\#(?:64|x40); )"
_LOCAL_PART = r"(?<![\w@]) \w[\w.+'\\-]{0,63}"
_COMMON_SUFFIX = r"(?:com|org|net|edu|gov|io|social|blog|co\.uk|co\ ?\.\ ?uk|de|fr|ca)\b"
_AT, _DOT = (
    r"\ ?[(\[{<] \ ?(?:at|@)\ ? [)\]}>]\ ?",
    r"(?: \ ?[(\[{<] \ ?(?:dot|\.)\ ? [)\]}>]\ ? | \ dot\  | \ \.\  )",
)
_SPELT_SUFFIX = rf"(?! (?<=\ \.\ ) (?:social|blog) ) {_COMMON_SUFFIX} (?: {_DOT} \w\w \b )?"
_PROVIDER = r"(?:gmail|googlemail|yahoo|hotmail|outlook|icloud|proton(?:mail)?|aol)"
_EMAIL = re.compile(
    rf"""{_LOCAL_PART} (?:
          {_AT_SIGN} (?P<domain> [\w-]{{1,63}} (?: \.[\w-]{{1,63}} ){{1,6}} )
        | (?: {_AT} | \ ?[@\uff20]\  | [@\uff20] ) [\w-]{{1,63}} (?: (?:{_DOT}|\.) [\w-]{{1,63}} ){{0,3}}?
          (?:{_DOT}|\.) {_SPELT_SUFFIX}
        | \ at\  [\w-]{{1,63}} (?: {_DOT} [\w-]{{1,63}} ){{0,3}}? {_DOT} {_SPELT_SUFFIX}
        | \ (?:at\ |@) {_PROVIDER} (?: (?:{_DOT}|\.\ ?) (?:{_COMMON_SUFFIX}|me\b) )
    )""",
    _FLAGS,
)
_HOST = r"(?: [\w-]{1,63} \. ){1,8} [a-z][\w-]{1,62}"
_LINK = re.compile(
    rf"""
      (?P<scheme> https?:// ) (?: [^\s/@]{{1,200}} @ )? (?P<host> [\w.-]+ ) (?: [:/?\#] \S* )?
    | (?<![\w@-]) (?<!\w\.) (?P<bare> {_HOST} ) (?P<path> (?: (?::\d+)? / | \?\w+= | \# ) \S+ | (?! [\w@-] ) )
    """,
    _FLAGS,
)
_DID = re.compile(r"at://\S+ | \b did:(?:plc|web):[\w.:%-]*\w", _FLAGS)
_HANDLE = re.compile(rf"{_AT_SIGN} {_NAME} (?: [.@-]{_NAME} )*", _FLAGS)
_AT_A_TIME = re.compile(r"@(?:\d\d?(?:\.?\d\d)?[ap]m|night|bedtime|noon|midnight)(?:\.[A-Z][a-z]*)?\Z")
_WORD_BEFORE = re.compile(r"[\w*$@]{0,24}\Z")
_REDDIT_USER = re.compile(
    rf"""\b ( (?: u(?! / (?:\w\w?|day|night|dose|min|hrs|hour|week) (?![\w\\-]) ) | (?<=/)users? ) / )
        -? {_NAME} (?: [.:-]+{_NAME} )*""",
    _FLAGS,
)
_CASHTAG = re.compile(r"(?<![\w$])\$(?![A-Z]{1,5}\b)[A-Za-z][\w-]{3,}")
_TYPOS = frozenset("con cmo ocm vom comm coom ney ogr example test".split())
_SUFFIXES_THAT_ARE_WORDS = frozenset("no so it my am at is in as by do".split())
_TRAILING = ".,;:!?)]}\"'\u2026"
# Trying a pattern at every position is slow, so a quick search comes first.
_MAY_HOLD_EMAIL = re.compile(
    rf"\w[@\uff20]|&#|[@\uff20] |[(\[{{<] ?(?:at|@)|\bdot\b| \. |{_PROVIDER}", re.IGNORECASE
).search
_MAY_HOLD_LINK = re.compile(r"\.[^\W\d]\w|://").search


def mask(text: str, uncensor: Callable[[str], str] = str) -> str:
    """The text with a fixed word for each of those, and only its site for each link.

    What `uncensor` restores to a word, such as "v@ccine", is no handle.
    """
    if ":" in text:
        text = _DID.sub("@user", text)
    if _MAY_HOLD_EMAIL(text):
        text = _EMAIL.sub(_address, text)
    if _MAY_HOLD_LINK(text):
        text = _LINK.sub(_site, text)
    if "@" in text or "\uff20" in text or "&#" in text:
        text = _HANDLE.sub(lambda handle: handle[0] if _is_no_handle(handle, uncensor) else "@user", text)
    if "/" in text:
        text = _REDDIT_USER.sub(r"\1user", text)
    if "$" in text:
        text = _CASHTAG.sub(lambda tag: "$user" if "$" in uncensor(tag[0]) else tag[0], text)
    return mask_phones(text) if HAS_DIGITS.search(text) else text


def _address(email: re.Match[str]) -> str:
    """A missing space, as in "50mg@night.Then", gives the form of an address without a public suffix."""
    labels = (email["domain"] or "").lower().split(".")[1:]
    is_sentence = len(labels) == 1 and not _suffixes().publicsuffix(labels[0]) and labels[0] not in _TYPOS
    return email[0] if is_sentence else "[email]"


def _is_no_handle(handle: re.Match[str], uncensor: Callable[[str], str]) -> bool:
    if _AT_A_TIME.match(handle[0]):
        return True
    before = _WORD_BEFORE.search(handle.string, max(handle.start() - 24, 0), handle.start())
    word = handle[0].partition(".")[0]
    return bool(before and before[0] and word[0] == "@" and "@" not in uncensor(before[0] + word))


def _site(link: re.Match[str]) -> str:
    """The registered domain, since a subdomain is often a person's name."""
    whole = link[0].rstrip(_TRAILING)
    host, after = (link["host"] or link["bare"]).rstrip(".").lower(), link[0][len(whole) :]
    site: str | None = _suffixes().privatesuffix(host)
    if link["scheme"]:
        return f"{link['scheme']}{site or 'link'}{after}"
    if ".bsky.social" in host:
        return "@user" + after
    # Without a scheme or a path, words joined by full stops look much the same.
    has_path = link["path"] and not (
        host.rpartition(".")[2] in _SUFFIXES_THAT_ARE_WORDS and re.fullmatch(r"/[a-z]+\W*", link["path"])
    )
    is_link = site and (has_path or (site != host and re.search(rf"\.{_COMMON_SUFFIX}$", host)))
    return f"{site}{after}" if is_link else link[0]


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, only_icann=True)
