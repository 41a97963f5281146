"""Writes both tables."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from monitor.text.terms import CustomTerms, Terms
from trainer.data.readers import read_spans, read_texts
from trainer.progress import say
from trainer.terms.drugs import drug_table
from trainer.terms.lexicons import Found
from trainer.terms.reactions import reaction_table
from trainer.terms.spans import agreement

_WRITTEN = Path(__file__).parents[1] / "resources" / "terms.toml"


def build_tables(
    lexicons: Path,
    drug_spans: Path,
    adr_spans: Path,
    about_drugs: Sequence[Path],
    ordinary: Sequence[Path],
    dictionary: Path,
    out: Path,
) -> None:
    """Write `drugs.tsv` and `reactions.tsv`, and say how they fit the spans they were built from."""
    written = CustomTerms.read(_WRITTEN)
    drugs, reactions = read_spans(drug_spans), read_spans(adr_spans)
    english = set(dictionary.read_text(encoding="utf-8").lower().split())
    texts = read_texts(about_drugs), read_texts(ordinary)
    out.mkdir(parents=True, exist_ok=True)
    for name, table, spans in (
        ("drugs", drug_table(lexicons, written, drugs, *texts, english), drugs),
        ("reactions", reaction_table(lexicons, written, reactions), reactions),
    ):
        _write(table, out / f"{name}.tsv")
        fit = agreement(Terms(table, negatable=name == "reactions"), spans)
        say(f"{name}: {len(table)} phrases; on the training spans P {fit.precision:.3f} R {fit.recall:.3f}")


def _write(table: Found, path: Path) -> None:
    phrases = defaultdict(list)
    for phrase, meaning in sorted(table.items()):
        phrases["+".join(meaning)].append(phrase)
    lines = ("\t".join([meaning, *own]) + "\n" for meaning, own in sorted(phrases.items()))
    path.write_text("".join(lines), encoding="utf-8")
