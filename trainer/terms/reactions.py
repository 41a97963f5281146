"""The vocabulary of reactions: written terms, the ontology's, and patients' phrases for them."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from monitor.text.reactions import OTHER, Reactions, Term
from monitor.text.terms import AMBIGUOUS, entry_for
from trainer.resources import RESOURCES
from trainer.terms import lexicons
from trainer.terms.ontology import Ontology
from trainer.terms.usage import Spans, seldom_marked

_MIN_PRECISION = 0.33
_MAX_LABEL_WORDS, _MAX_PHRASE_WORDS = 3, 4
_MIN_AGREEMENT = 0.5
"""The share of a group's named phrases that must agree on a term, for its unnamed ones to be given it."""


def reaction_table(
    folder: Path, spans: Spans, groups: Iterable[Sequence[str]], english: set[str]
) -> dict[str, Term]:
    """From phrase to term, the written terms first. The phrases of each of `groups` mean the same."""
    written = tomllib.loads((RESOURCES / "reactions.toml").read_text("utf-8"))
    ontology = Ontology(folder / "hpo.tsv")
    table = _written_terms(written, ontology)

    def add(phrase: str, term: Term, *, ambiguous: bool = False) -> None:
        short = re.fullmatch(r"[a-z]{4,}|[a-z]+( [a-z]+)+", phrase) and phrase.count(" ") < _MAX_PHRASE_WORDS
        if short and not table.keys() & {phrase, AMBIGUOUS + phrase}:
            table[AMBIGUOUS * (ambiguous or phrase in english) + phrase] = term

    for code, term in _ontology_terms(written, ontology, table).items():
        for phrase in ontology.phrases[code]:
            add(entry_for(phrase), term)
    for phrase, name in lexicons.symptoms(folder):
        if known := table.get(entry_for(name)):
            add(phrase, known)

    by_concept = defaultdict(list)
    for phrase, concept in lexicons.patients_phrases(folder):
        by_concept[concept].append(phrase)
    vocabulary = Reactions(table)
    for group in [*groups, *([concept, *phrases] for concept, phrases in by_concept.items())]:
        terms = {phrase: vocabulary.name(phrase.split()) for phrase in map(entry_for, group) if phrase}
        votes = Counter(term for term in terms.values() if term != OTHER)
        commonest = max(votes, key=votes.__getitem__, default=None)
        if commonest and votes[commonest] >= _MIN_AGREEMENT * votes.total() and not commonest.serious:
            for phrase in [phrase for phrase, term in terms.items() if term == OTHER]:
                add(phrase, commonest, ambiguous=True)

    unreliable = seldom_marked(table, spans, _MIN_PRECISION)
    return {
        AMBIGUOUS * (phrase in unreliable and phrase != term.name) + phrase: term
        for phrase, term in table.items()
    }


def _written_terms(written: dict[str, Any], ontology: Ontology) -> dict[str, Term]:
    table: dict[str, Term] = {}
    for section in ("serious", "other"):
        for name, listed in written[section].items():
            phrases = [name, *filter(None, listed.split("|"))]
            labels = [phrase[1:] for phrase in phrases if phrase.startswith("=")]
            term = Term(
                name, ontology.require(labels[0]) if labels else ontology.find(name), section == "serious"
            )
            table |= {entry_for(phrase): term for phrase in phrases if not phrase.startswith("=")}
    return table


def _ontology_terms(written: dict[str, Any], ontology: Ontology, table: dict[str, Term]) -> dict[str, Term]:
    """By concept. One whose label is a phrase of a written term belongs to that term."""
    terms = {term.code: term for term in table.values() if term.code}
    serious, left_out = (
        ontology.descendants(written["serious_concepts"]),
        set(written["left_out_words"].split()),
    )
    wanted = ontology.descendants(["Phenotypic abnormality"]) - ontology.descendants(
        written["left_out_concepts"]
    )
    for code in sorted(wanted - terms.keys()):
        label = ontology.labels[code].lower()
        entry = entry_for(label)
        if known := table.get(entry, table.get(AMBIGUOUS + entry)):
            terms[code] = known
        elif left_out.isdisjoint(entry.split()) and len(entry.split()) <= _MAX_LABEL_WORDS:
            terms[code] = Term(label, code, code in serious)
    return terms
