"""Finds the drugs and reactions of a table in a text, the longest phrase first."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from monitor.errors import FatalError
from monitor.text.english import NEGATIONS
from monitor.text.offsets import TokenOffsets
from monitor.text.preprocessor import EXPRESSIVE, preprocessor_for

TABLES = Path(__file__).parent / "tables"
Table = Mapping[str, tuple[str, ...]]
"""From a phrase, as `words` spells it, to what it means: ingredients, or one reaction."""

SPELLING = preprocessor_for(EXPRESSIVE)


class Mention(NamedTuple):
    """A phrase at code points `start` to `end`."""

    start: int
    end: int
    meaning: tuple[str, ...]


class CustomTerms(BaseModel):
    """A team's additions: for each ingredient or reaction, the phrases that mean it."""

    model_config = ConfigDict(extra="forbid")

    drugs: dict[str, list[str]] = {}
    """Join the ingredients of a combination with `+`."""
    reactions: dict[str, list[str]] = {}
    never: list[str] = []
    """Phrases that must not match."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """The terms in a TOML file."""
        try:
            return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except ValidationError as error:
            raise FatalError.invalid(path, error) from error
        except (OSError, ValueError) as error:
            raise FatalError(f"{path}: {error}") from error


def words(text: str) -> list[str]:
    """A text as tables spell it, whichever bundle is in use."""
    return spelled(SPELLING.normalise(text))


def spelled(normalised: str) -> list[str]:
    """The `words` of a text that `SPELLING` has normalised."""
    return normalised.replace("'", "").split()


def table_of(phrases: dict[str, list[str]]) -> dict[str, tuple[str, ...]]:
    """The table for one section of `CustomTerms`."""
    return {
        " ".join(words(phrase)): tuple(part.strip() for part in meaning.split("+"))
        for meaning, synonyms in phrases.items()
        for phrase in (synonyms if "+" in meaning else [meaning, *synonyms])
    }


class Terms:
    """One table, ready to search."""

    def __init__(self, table: Table, *, negatable: bool = False) -> None:
        self._table, self._negatable = table, negatable
        self._longest: dict[str, int] = {}
        for phrase in table:
            first = phrase.partition(" ")[0]
            self._longest[first] = max(self._longest.get(first, 0), phrase.count(" ") + 1)

    @classmethod
    def shipped(cls, custom: Path | None = None) -> tuple[Self, Self]:
        """The drugs and the reactions, with a team's own terms on top."""
        extra = CustomTerms.read(custom) if custom else CustomTerms()
        drugs = read_table(TABLES / "drugs.tsv") | table_of(extra.drugs)
        reactions = read_table(TABLES / "reactions.tsv") | table_of(extra.reactions)
        for phrase in extra.never:
            for table in (drugs, reactions):
                table.pop(" ".join(words(phrase)), None)
        return cls(drugs), cls(reactions, negatable=True)

    def find(self, text: str) -> list[Mention]:
        """The phrases in a text, in order and without overlap."""
        offsets = TokenOffsets(text, SPELLING)
        return self.mentions(spelled(offsets.normalised), offsets)

    def mentions(self, words: list[str], offsets: TokenOffsets) -> list[Mention]:
        """The same, for a text whose words and their offsets are known."""
        return [
            Mention(offsets[first][0], offsets[last][1], self._table[phrase])
            for first, last, phrase in self.phrases(words)
            if not (
                self._negatable
                and first
                and words[first - 1] in NEGATIONS
                and offsets.follows_directly(first)
            )
        ]

    def phrases(self, words: list[str]) -> Iterator[tuple[int, int, str]]:
        """The first word, last word and table entry of each phrase among `words`."""
        free = 0
        for first in [at for at, word in enumerate(words) if word in self._longest]:
            if first < free:
                continue
            for stop in range(min(first + self._longest[words[first]], len(words)), first, -1):
                if (phrase := " ".join(words[first:stop])) in self._table:
                    free = stop
                    yield first, stop - 1, phrase
                    break


def read_table(path: Path) -> dict[str, tuple[str, ...]]:
    """A table as `rxwatch-train terms` writes it: a meaning, then its phrases, on each line."""
    table: dict[str, tuple[str, ...]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        meaning, *phrases = line.split("\t")
        table.update(dict.fromkeys(phrases, tuple(meaning.split("+")) if meaning else ()))
    return table
