"""The Human Phenotype Ontology."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from monitor.errors import FatalError
from trainer.data.readers import read_columns
from trainer.terms.lexicons import entry_for


class Ontology:
    """Concepts by id, with their labels and exact synonyms."""

    def __init__(self, path: Path) -> None:
        self.labels: dict[str, str] = {}
        self.phrases: dict[str, list[str]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        self._ids: dict[str, str] = {}
        for row in sorted(read_columns(path), key=lambda row: row["kind"] != "label"):
            if row["scope"] == "exact":
                self.phrases[row["id"]].append(row["phrase"])
                self._ids.setdefault(entry_for(row["phrase"]), row["id"])
            if row["kind"] == "label":
                self.labels[row["id"]] = row["phrase"]
                for parent in row["parents"].split("|"):
                    self._children[parent].append(row["id"])

    def find(self, phrase: str) -> str | None:
        """The concept with that label or exact synonym."""
        return self._ids.get(entry_for(phrase))

    def require(self, label: str) -> str:
        """The same, for a label that must exist."""
        if not (code := self.find(label)):
            raise FatalError(f"the ontology has no concept named {label}")
        return code

    def descendants(self, labels: Iterable[str]) -> set[str]:
        """These concepts and all below them."""
        found, waiting = set(), [self.require(label) for label in labels]
        while waiting:
            if (code := waiting.pop()) not in found:
                found.add(code)
                waiting += self._children[code]
        return found
