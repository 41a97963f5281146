"""What a table's columns mean, and its rows as plain payloads."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from monitor.errors import FatalError
from monitor.files.row import Row, row_of

# For each field of a plain payload, the column names that mean it, the most specific first.
_NAMES = {
    "text": "fulltext text tweettext tweetcontent rawcontent hitsentence tweet content selftext body "
    "textoriginal commenttext comment post message",
    "title": "title",
    "id": "idstr tweetid postid statusid commentid cid id documentid",
    "created_at": "createdat createdutc publishedat created timestamp date datetime",
    "lang": "lang language",
    "author": "authorid userid author screenname username influencer user",
    "is_retweet": "isretweet isrepost",
    "repost_of": "retweetstatusid retweetedstatusid retweetedtweetid retweetid retweetedtweet "
    "crosspostparent",
    "deleted": "deleted isdeleted removedbycategory",
    "visibility": "visibility privacy subreddittype",
    "private": "private isprivate",
    "protected": "protected isprotected userprotected authorprotected",
    "label": "label class",
    "task": "task",
    "span": "span",
}
OPTIONS = {
    "text": "text",
    "title": "title",
    "id": "id",
    "time": "created_at",
    "lang": "lang",
    "author": "author",
    "repost": "is_retweet",
}
"""From `NAME` in `--NAME-column` to its field."""
_IDS = ("id", "repost_of")
_MISSING = frozenset({"", "NA", "N/A", "NaN", "nan", "null", "NULL", "None", "<NA>", "NaT"})
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d{16,}\.0+")
# Tools wrap long ids so that spreadsheets leave them alone.
_WRAPPED_ID = re.compile(r"""(?:x(?=\d{4})|'|=?")?(\d+)(?:"|\.0)?""")
_BYTES_LITERAL = re.compile(r"""b(['"]).*\1""", re.DOTALL)
_MAX_LISTED = 30


@dataclass(frozen=True)
class ColumnChoice:
    """What the user says of a table."""

    named: Mapping[str, str] = field(default_factory=dict)
    """By field, its column's name."""
    time_format: str | None = None
    times: bool = True
    """Whether to read dates at all. Spreadsheets rewrite them in ambiguous forms."""

    def find(self, header: Sequence[str]) -> dict[str, int]:
        """By field, its column's index."""
        keys = list(map(_key, header))
        columns = {
            field: keys.index(name)
            for field, names in _NAMES.items()
            for name in reversed(names.split())
            if name in keys
        }
        for field_name in self.named:
            columns.pop(field_name, None)
        chosen = {field: keys.index(_key(name)) for field, name in self.named.items() if _key(name) in keys}
        columns = {field: index for field, index in columns.items() if index not in chosen.values()} | chosen
        if "title" in columns and "text" not in {*columns, *self.named}:
            columns["text"] = columns.pop("title")
        return columns

    def require(self, header: Sequence[str]) -> dict[str, int]:
        """The same, for a header that must be usable."""
        columns, keys = self.find(header), list(map(_key, header))
        listed = ", ".join(cell.strip()[:40] for cell in header[:_MAX_LISTED] if cell.strip())
        if missing := [name for field, name in self.named.items() if field not in columns]:
            raise FatalError(f"no column is named {missing[0]}; the columns are: {listed}")
        if "text" not in columns:
            raise FatalError(
                f"no column is named text, tweet or full_text; the columns are: {listed}. "
                "Name the right ones with --text-column, --id-column and --time-column"
            )
        if keys.count(keys[columns["text"]]) > 1:
            raise FatalError(f"two columns are named {header[columns['text']].strip()}")
        return {field: index for field, index in columns.items() if self.times or field != "created_at"}

    def row(self, number: int, cells: Sequence[str], columns: Mapping[str, int]) -> Row:
        """One row as a payload, or the reason why it is none."""
        fields = {
            name: cell
            for name, index in columns.items()
            if index < len(cells) and ((cell := cells[index].strip()) not in _MISSING or name == "text")
        }
        fields["text"] = without_bytes_literal(fields.get("text", ""))
        if _ROUNDED.fullmatch(fields.get("id", "")):
            return Row(number, b"", f"a spreadsheet rounded the id {fields['id']}; save ids as text")
        for name in _IDS:
            if name in fields and not fields[name].isdigit():
                fields[name] = (
                    wrapped[1] if (wrapped := _WRAPPED_ID.fullmatch(fields[name])) else fields[name]
                )
        if "repost_of" in fields and fields["repost_of"].startswith(
            "{"
        ):  # The whole original, as snscrape's tables hold it.
            fields["repost_of"] = ""
        if self.time_format and "created_at" in fields:
            try:
                fields["created_at"] = datetime.strptime(fields["created_at"], self.time_format).isoformat()
            except ValueError:
                return Row(number, b"", f"the time {fields['created_at'][:40]} does not fit --time-format")
        return row_of(number, fields)


def without_bytes_literal(text: str) -> str:
    """Decode a text that a Python script saved as `b'...'`."""
    if text[:1] == "b" and _BYTES_LITERAL.fullmatch(text) and text.isascii():
        try:
            return str(codecs.escape_decode(text[2:-1])[0], "utf-8", "replace")  # type: ignore[call-overload,unused-ignore]
        except ValueError:
            pass  # Then it only looks like one.
    return text


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
