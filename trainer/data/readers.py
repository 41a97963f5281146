"""Files of labelled posts, marked spans and plain text, through the daemon's file reader."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from monitor.errors import FatalError
from monitor.files.columns import ColumnChoice
from monitor.files.reader import read_rows
from monitor.posts.plain import Texts
from monitor.tasks import COLUMNS, REACTION_BEGIN, TASKS, Task
from trainer.data.examples import Examples
from trainer.data.supervision import Span
from trainer.progress import say

_NO = {"0", "no", "false", "none", "negative"}
_YES = {"1", "yes", "true", "positive"}
# For each task, the spellings of "no" and then of each of its labels.
_CLASSES: dict[Task, list[set[str]]] = {
    "drug": [_NO | {"nodrug"}, _YES | {"drug"}],
    "intake": [_NO | {"3", "nointake", "nonintake"}, _YES | {"intake"}, {"2", "possible", "possibleintake"}],
    "adr": [_NO | {"noadr", "noade"}, _YES | {"adr", "ade"}],
    "vaccination": [_NO | {"novaccination"}, _YES | {"vaccination"}],
}


class _Fields(Texts):
    label: str | float | bool | None = None
    class_: str | float | bool | None = msgspec.field(default=None, name="class")
    task: str | None = None
    span: str | None = None


def read_texts(paths: Iterable[Path]) -> list[str]:
    """The texts of some files."""
    return [text for path in paths for _, text, _ in _read(path)]


def read_spans(path: Path) -> dict[str, list[str]]:
    """The marked phrases of each text."""
    spans = defaultdict(list)
    for where, text, fields in _read(path):
        if fields.span is None:
            raise FatalError(f"{where}: no span")
        spans[text].append(fields.span)
    return spans


def reaction_spans(paths: Iterable[Path]) -> dict[str, list[Span]]:
    """By text in lower case, where its marked phrases stand. Files without a `span` column add nothing."""
    spans: dict[str, list[Span]] = defaultdict(list)
    for path in paths:
        for _, text, fields in _read(path):
            if fields.span:
                found = re.finditer(re.escape(fields.span.lower()), text.lower())
                spans[text.lower()] += [(*match.span(), REACTION_BEGIN) for match in found]
    return {text: found for text, found in spans.items() if found}


def read_columns(path: Path, *names: str) -> list[dict[str, str]]:
    """The rows of a tab-separated file that is not one of posts. Its header must have those names."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as lines:
            table = csv.DictReader(lines, delimiter="\t", restval="")
            if missing := set(names) - set(table.fieldnames or ()):
                raise FatalError(f"{path}: no column is named {', '.join(sorted(missing))}")
            return list(table)
    except (OSError, UnicodeError) as error:
        raise FatalError(f"{path}: {getattr(error, 'strerror', error)}") from error


def read_groups(path: Path) -> list[list[str]]:
    """Phrases that mean the same, from a file of `code` and `phrase`. The codes are not kept."""
    groups = defaultdict(list)
    for row in read_columns(path, "code", "phrase"):
        groups[row["code"]].append(row["phrase"])
    return list(groups.values())


def read_labelled(files: Mapping[Task, Sequence[Path]], reviewed: Sequence[Path] = ()) -> Examples:
    """Each task's files, then files from `rxwatch export`, whose rows name their own task.

    A text with a marked span and no label is class 1, unless an earlier row has that text.
    """
    rows: list[tuple[str, Task, int]] = []
    sources = [(task, path) for task, paths in files.items() for path in paths]
    seen: set[tuple[str, str]] = set()
    for given, path in [*sources, *((None, path) for path in reviewed)]:
        unreviewed = 0
        for where, text, fields in _read(path):
            task = given or (fields.task or "").lower()
            label = fields.class_ if fields.label is None else fields.label
            if task not in TASKS:
                raise FatalError(f"{where}: the task must be one of {', '.join(TASKS)}")
            if label is not None:
                rows.append((text, task, _class_of(label, task, where)))
            elif given is None:
                unreviewed += 1
            elif fields.span is None:
                raise FatalError(f"{where}: no label; name that column label or class")
            elif (task, text.lower()) not in seen:
                rows.append((text, task, 1))
            seen.add((task, text.lower()))
        if unreviewed:
            say(f"{path}: {unreviewed} rows have no label yet and are left out")
    examples = Examples.unlabelled(text for text, _, _ in rows)
    for target, (_, task, answer) in zip(examples.targets, rows, strict=True):
        target[COLUMNS[task]] = [answer == n for n in range(1, len(_CLASSES[task]))]
    return examples


def _read(path: Path) -> Iterator[tuple[str, str, _Fields]]:
    decode = msgspec.json.Decoder(_Fields).decode
    for row in read_rows(path, ColumnChoice(times=False)):
        where = f"{path}: line {row.line}"
        try:
            fields = decode(row.payload)
        except (ValueError, RecursionError) as error:
            raise FatalError(f"{where}: {row.error or error}") from error
        text = fields.fullest
        if text is None:
            raise FatalError(f"{where}: no text")
        yield where, text, fields


def _class_of(label: str | float, task: Task, where: str) -> int:
    spelled = re.sub(r"[.,]0+$|(?<=\D)[ _-]", "", str(label).strip().lower())
    for number, spellings in enumerate(_CLASSES[task]):
        if spelled in spellings:
            return number
    allowed = "1, 2 or 3" if task == "intake" else "0 or 1"
    raise FatalError(f"{where}: {label!r} is not a label for {task}; use {allowed}")
