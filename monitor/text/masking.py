"""Takes handles, e-mail addresses and phone numbers out of a text that will be published."""

import re

_PERSONAL = re.compile(
    r"""
      (?P<email> (?<![\w.+@-]) [\w.+-]{1,64} @ [\w-]{1,63} (?: \.[\w-]{1,63} ){1,6} )
    | (?P<handle> (?: [@\uff20] | &\#(?:64|x40); ) \w+ (?: [.@-]\w+ )* )
    | (?P<redditor> (?<!\w) u/ [\w-]+ )
    | (?P<site> \b (?: (?:twitter|x|instagram|facebook|threads)\.(?:com|net) | bsky\.app/profile
                     | reddit\.com/user | t\.me | wa\.me ) / ) [\w.:-]+
    | (?P<phone> (?<![\w/]) (?<!\d[.,]) (?:
          (?:\+|00) \d (?: [\ ().-]{0,2} \d ){6,14}
        | (?: 1[\ .-]? )? \(? \d{3} \)? [\ .-]? \d{3} [\ .-]? \d{4}
        | \(? 0 \d (?: [\ ).-]{0,2} \d ){7,9}
        | \d{3} [.-] \d{4}
      ) (?! \w | \ ?(?:mg|mcg|iu|ml|cal) ) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MASKS = {"email": "[email]", "handle": "@user", "redditor": "u/user", "phone": "[phone]"}
_WORTH_SEARCHING = re.compile(r"[@\uff20/#]|\d\d")


def mask(text: str) -> str:
    """The text with each of those replaced by a fixed word."""
    return _PERSONAL.sub(_replacement, text) if _WORTH_SEARCHING.search(text) else text


def _replacement(match: re.Match[str]) -> str:
    return _MASKS.get(match.lastgroup or "") or f"{match['site']}user"
