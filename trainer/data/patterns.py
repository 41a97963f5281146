"""Labelled and tagged sentences from the model-written patterns in `resources/patterns.toml`."""

import random
import re
import tomllib
from collections.abc import Callable

from monitor.tasks import BLAMED, COLUMNS, DRUG, REACTION_BEGIN, SERIOUS_OUTCOME
from monitor.text.preprocessor import Preprocessor
from trainer.data.examples import Examples
from trainer.data.names import Names
from trainer.data.supervision import Span, tags_of_spans
from trainer.resources import RESOURCES

_SLOT = re.compile(r"\{(~?)(\w+)\}")
_MARK = re.compile(r"([]\[<>\x01-\x04])")
_DRUG, _BLAMED = "\x01{}\x02", "\x01\x03{}\x04\x02"
_TAG_OF = {"[]": REACTION_BEGIN, "<>": SERIOUS_OUTCOME, "\x01\x02": DRUG, "\x03\x04": BLAMED}
_UNMARK = str.maketrans("", "", "[]<>\x03\x04")


def from_patterns(names: Names, preprocessor: Preprocessor, each: int, rng: random.Random) -> Examples:
    """`each` sentences from every pattern, times its kind's `repeats`."""
    written = tomllib.loads((RESOURCES / "patterns.toml").read_text(encoding="utf-8"))
    drawn: dict[str, Callable[[], str]] = {
        "drug": lambda: _DRUG.format(names.drug()),
        "blamed": lambda: _BLAMED.format(names.drug()),
        "vaccine": lambda: _DRUG.format(names.vaccine()),
        "blamed_vaccine": lambda: _BLAMED.format(names.vaccine()),
        "disease": lambda: _DRUG.format(names.disease()),
        "term": names.term,
        "grave": names.serious_term,
    }

    def filled(pattern: str, culprit: str) -> str:
        def value(slot: re.Match[str]) -> str:
            if slot[2] == "culprit":
                return culprit
            text = (
                drawn[slot[2]]()
                if slot[2] in drawn
                else filled(rng.choice(written["slots"][slot[2]]), culprit)
            )
            return text.translate(_UNMARK) if slot[1] else text

        return _SLOT.sub(value, pattern)

    parts = []
    for kind in written["kinds"].values():
        patterns = kind["patterns"] * each * kind.get("repeats", 1)
        marked = [filled(f"{{opening}}{pattern}{{ending}}", drawn["blamed"]()) for pattern in patterns]
        if not kind["labels"].get("adr"):
            marked = [text.translate(_UNMARK) for text in marked]
        texts, tags = zip(*(tags_of_spans(*_unmarked(text), preprocessor) for text in marked), strict=True)
        part = Examples(list(texts), Examples.unlabelled(texts).targets, tags)
        for task, answer in kind["labels"].items():
            part.targets[:, COLUMNS[task]] = 0
            part.targets[:, COLUMNS[task].start] = answer
        parts.append(part)
    return Examples.join(parts)


def _unmarked(marked: str) -> tuple[str, list[Span]]:
    text, spans, opened = "", list[Span](), list[tuple[str, int]]()
    for piece in _MARK.split(marked):
        if not _MARK.fullmatch(piece):
            text += piece
        elif opened and (pair := opened[-1][0] + piece) in _TAG_OF:
            spans.append((opened.pop()[1], len(text), _TAG_OF[pair]))
        else:
            opened.append((piece, len(text)))
    return text, spans
