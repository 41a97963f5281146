"""All the text that one training run may use, with the validation tenth set aside."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from monitor.text.terms import Terms, words
from trainer.data.examples import ABOUT_VACCINES, Examples, held_out


@dataclass(frozen=True)
class Corpus:
    """`ordinary` is everyday talk, and `unlabelled_files` hold talk about health."""

    train: Examples
    validation: Examples
    ordinary: list[str]
    unlabelled_files: list[list[str]]

    @cached_property
    def unlabelled(self) -> list[str]:
        """The texts of all the unlabelled files."""
        return [text for texts in self.unlabelled_files for text in texts]

    @cached_property
    def _terms(self) -> tuple[Terms, Terms]:
        return Terms.shipped()

    @property
    def drugs(self) -> Terms:
        """The shipped drug terms."""
        return self._terms[0]

    @property
    def reactions(self) -> Terms:
        """The shipped reaction terms."""
        return self._terms[1]

    @cached_property
    def drug_names(self) -> list[str]:
        """The drugs that the training texts name at least three times."""
        named = Counter(phrase for text in self.train.texts for *_, phrase in self.drugs.phrases(words(text)))
        return sorted(name for name, count in named.items() if count >= 3 and name.isalpha()) or ["ibuprofen"]

    @cached_property
    def negatives(self) -> tuple[list[str], list[str]]:
        """Ordinary posts for training and for validation, less those that may not be negative."""
        parts: tuple[list[str], list[str]] = ([], [])
        for text in self.ordinary:
            spelled = words(text)
            about_flu = "flu" in spelled and len(ABOUT_VACCINES.findall(text)) > 1
            if not about_flu and not any(self.drugs.phrases(spelled)):
                parts[held_out(text)].append(text)
        return parts

    def describe(self) -> str:
        """For the manifest."""
        return (
            f"{len(self.train)} labelled posts and {len(self.validation)} for validation, "
            f"{len(self.ordinary)} ordinary posts, {len(self.unlabelled)} unlabelled posts"
        )
