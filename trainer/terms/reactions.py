"""Chooses the phrases that name a reaction more often than not."""

from pathlib import Path

from monitor.text.terms import CustomTerms, Terms, table_of
from trainer.terms import lexicons
from trainer.terms.lexicons import Found
from trainer.terms.spans import Spans, usage

_LEAST_PRECISION = 0.33


def reaction_table(folder: Path, written: CustomTerms, spans: Spans) -> Found:
    """The written terms, with the lexicons' phrases under the same plain terms where they fit."""
    table = table_of(written.reactions)
    for phrase, name in lexicons.symptoms(folder):
        if len(phrase) > 4 and "<" not in phrase:
            table.setdefault(phrase, table.get(lexicons.entry_for(name), (name,)))
    known = Terms(dict(table))
    for phrase, concept in lexicons.patients_phrases(folder):
        if concept in table and 1 <= phrase.count(" ") <= 3 and not list(known.phrases(phrase.split())):
            table[phrase] = table[concept]
    seen, marked = usage(Terms(table, negatable=True), spans)
    return {
        phrase: term
        for phrase, term in table.items()
        if seen[phrase] < 3 or marked[phrase] >= _LEAST_PRECISION * seen[phrase] or term == (phrase,)
    }
