"""Phrase tables: how they are spelled, stored and searched."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from monitor.errors import FatalError
from monitor.text.preprocessor import EXPRESSIVE, Preprocessor

TABLES = Path(__file__).parent / "tables"
AMBIGUOUS = "?"
"""Marks a phrase that is also ordinary words. It names what the tagger marks, and is never searched for."""
SPELLING = Preprocessor(EXPRESSIVE)


class CustomTerms(BaseModel):
    """A team's additions: for each ingredient or reaction, the phrases that mean it."""

    model_config = ConfigDict(extra="forbid")

    drugs: dict[str, list[str]] = {}
    """Join the ingredients of a combination with `+`."""
    reactions: dict[str, list[str]] = {}
    never: list[str] = []
    """Phrases that must not match."""

    @field_validator("drugs", "reactions")
    @classmethod
    def _has_words(cls, synonyms: dict[str, list[str]]) -> dict[str, list[str]]:
        for phrase, meaning in table_of(synonyms).items():
            if all(word.startswith("<") for word in phrase.removeprefix(AMBIGUOUS).split()):
                raise ValueError(
                    f"a phrase for {meaning} has no word: it is empty, a number or over 30 letters"
                )
        return synonyms

    @classmethod
    def read(cls, path: Path | None) -> Self:
        """The terms in a TOML file, if one is named."""
        try:
            return cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {})
        except ValidationError as error:
            raise FatalError.invalid(path, error) from error
        except (OSError, ValueError) as error:
            raise FatalError(f"{path}: {error}") from error


NO_CUSTOM_TERMS = CustomTerms()


def words(text: str) -> list[str]:
    """A text as tables spell it, whichever bundle is in use."""
    return spelled(SPELLING.normalise(text))


def spelled(normalised: str) -> list[str]:
    """The tokens of a normalised text as tables spell them."""
    return normalised.replace("'", "").split()


def entry_for(phrase: str) -> str:
    """A phrase as a table's key. It stays ambiguous if it was."""
    return AMBIGUOUS * phrase.startswith(AMBIGUOUS) + " ".join(words(phrase.removeprefix(AMBIGUOUS)))


def table_of(synonyms: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """From each phrase to its meaning, for one section of `CustomTerms`."""
    return {
        entry_for(phrase): meaning
        for meaning, phrases in synonyms.items()
        for phrase in (phrases if "+" in meaning else [meaning, *phrases])
    }


def read_table(name: str) -> Iterator[list[str]]:
    """The cells of each line of a shipped table."""
    return (line.split("\t") for line in (TABLES / name).read_text(encoding="utf-8").splitlines())


class PhraseTable[Meaning]:
    """Finds a table's phrases among words, the longest first."""

    def __init__(self, entries: Mapping[str, Meaning], never: Iterable[str] = ()) -> None:
        self.never = frozenset(map(entry_for, never))
        self.entries = {
            key: value for key, value in entries.items() if key.removeprefix(AMBIGUOUS) not in self.never
        }
        self._longest: dict[str, int] = {}
        for phrase in self.entries:
            if not phrase.startswith(AMBIGUOUS):
                first = phrase.partition(" ")[0]
                self._longest[first] = max(self._longest.get(first, 0), phrase.count(" ") + 1)

    def get(self, phrase: str) -> Meaning | None:
        """What a phrase means, even if it is ambiguous."""
        return self.entries.get(phrase, self.entries.get(AMBIGUOUS + phrase))

    def search(self, words: Sequence[str]) -> Iterator[tuple[range, Meaning]]:
        """The positions and meaning of each unambiguous phrase, in order and without overlap."""
        free = 0
        for first in [at for at, word in enumerate(words) if word in self._longest]:
            if first < free:
                continue
            for stop in range(min(first + self._longest[words[first]], len(words)), first, -1):
                if (phrase := " ".join(words[first:stop])) in self.entries:
                    free = stop
                    yield range(first, stop), self.entries[phrase]
                    break

    def occurs_in(self, normalised: str) -> bool:
        """Whether a normalised text holds any unambiguous phrase."""
        return any(self.search(spelled(normalised)))
