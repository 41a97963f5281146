"""What a payload can hold, whichever platform sent it."""

import re
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Annotated, Literal

import msgspec

Platform = Literal["twitter", "bluesky", "mastodon", "reddit", "youtube", "plain"]
Skip = Literal["private", "opted_out", "repost", "language", "empty"]
RetractionReason = Literal["deleted", "dropped", "withheld", "edited", "restored"]
ParseErrorReason = Literal[
    "invalid_json", "invalid_utf8", "binary", "wrong_type", "unknown_shape", "too_deep", "too_large"
]

# Bounded, so that no post can make an event that a broker would refuse.
Short = Annotated[str, msgspec.Meta(max_length=512)]
Id = Short | int
Time = Short | float | None
_Flag = bool | int | str | None
MAX_PAGE_POSTS, MAX_PAGE_CHARACTERS = 5000, 3_000_000
_PUBLIC_VALUES = frozenset({"public", "unlisted", "restricted", "user", "none", "false", "no", "0", ""})
_ESCAPE = re.compile(rb"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})")


class Post(msgspec.Struct, gc=False):
    """One revision of something that a person wrote."""

    platform: Platform
    id: str
    text: str
    created: float | None = None
    """Seconds since 1970."""
    lang: str | None = None
    author: Id | None = None
    private: bool = False
    repost_of: str | None = None
    """The original's id, or "" if the platform does not give it."""
    first_id: str | None = None
    """The id shared by all its revisions, where that is not `id`."""
    revision: int = 0
    """0 as first posted, and higher with each edit."""
    truncated: bool = False
    country: str | None = None
    tags: tuple[str, ...] = ()
    opted_out: bool = False
    """Its author has asked not to be indexed, or shown outside the platform."""

    @property
    def case(self) -> str:
        """The same for every revision."""
        return case_of(self.platform, self.first_id or self.id)


class PrivacyFlags(msgspec.Struct, gc=False):
    """The fields by which a collector or a table marks a post, or its author, as private."""

    visibility: str | None = None
    privacy: _Flag = None
    private: _Flag = None
    is_private: _Flag = None
    is_private_camel: _Flag = msgspec.field(default=None, name="isPrivate")
    protected: _Flag = None
    is_protected: _Flag = None
    is_protected_camel: _Flag = msgspec.field(default=None, name="isProtected")
    user_protected: _Flag = None
    author_protected: _Flag = None

    @property
    def marked_private(self) -> bool:
        """Any value that does not plainly say otherwise counts."""
        flags = _privacy_flags(self)
        return any(flags) and not _PUBLIC_VALUES.issuperset(str(flag).strip().lower() for flag in flags)


_privacy_flags = attrgetter(*PrivacyFlags.__struct_fields__)


class Deletion(msgspec.Struct, gc=False):
    """A notice that a post is gone or, with `before_revision`, that its earlier revisions are."""

    platform: Platform
    id: str
    reason: RetractionReason
    first_id: str | None = None
    before_revision: int | None = None


class Notice(msgspec.Struct, gc=False):
    """A known kind of record that holds no post: a like, a limit, a keep-alive."""


class ParseError(Exception):
    """A payload, or part of one, that cannot be parsed. The detail never quotes it."""

    def __init__(self, reason: ParseErrorReason, detail: str) -> None:
        super().__init__(detail)
        self.reason, self.detail = reason, detail


Item = Post | Deletion | Notice | ParseError
Payload = bytes | msgspec.Raw
Reader = Callable[[Payload], list[Item]]
Signatures = list[tuple[str, Reader]]
"""Readers, each after the top-level keys that identify its payloads: "a b" needs both, and "only a b c"
needs `a` and allows nothing beside it but `b` and `c`."""


def case_of(platform: Platform, post_id: str) -> str:
    """The id of the case that began with this post."""
    return f"{platform}:{post_id}"


def restored(platform: Platform, post_id: str) -> Deletion:
    """Undoes `dropped`. It takes back no revision, so a reader that does not know it changes nothing."""
    return Deletion(platform, post_id, "restored", before_revision=0)


def notice(payload: Payload) -> list[Item]:
    """The reader for shapes that hold no post."""
    return [Notice()]


def replace_lone_surrogates(payload: bytes) -> bytes:
    """A text that was cut in the middle of an emoji has half a surrogate pair, which the parser refuses."""
    return _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], payload)


def starts_with(value: msgspec.Raw, mark: str) -> bool:
    """Tell an unparsed object, array or string by its first character."""
    return memoryview(value)[0] == ord(mark)


def read_page[T](parts: list[T], read: Callable[[T], Iterable[Item]]) -> list[Item]:
    """Read a page, where one bad part does not lose the others. Its limits cover the pages inside it."""
    items: list[Item] = []
    characters = 0
    for number, part in enumerate(parts, 1):
        before = len(items)
        try:
            items += read(part)
        except msgspec.ValidationError as error:
            items.append(ParseError("wrong_type", f"item {number}: {error}"))
        except ParseError as error:
            items.append(ParseError(error.reason, f"item {number}: {error.detail}"))
        characters += sum(map(characters_in, items[before:]))
        if len(items) + len(parts) - number > MAX_PAGE_POSTS:
            raise ParseError("too_large", f"more than {MAX_PAGE_POSTS} posts in one record")
        if characters > MAX_PAGE_CHARACTERS:
            raise ParseError(
                "too_large", f"more than {MAX_PAGE_CHARACTERS} characters of posts in one record"
            )
    return items or [Notice()]


def characters_in(item: Item) -> int:
    """How much text an item holds, and each of its events would repeat."""
    return len(item.text) + sum(map(len, item.tags)) if type(item) is Post else 0
