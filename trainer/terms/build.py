"""Writes both tables."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from trainer.data.readers import read_groups, read_spans, read_texts
from trainer.progress import say
from trainer.terms.drugs import drug_table
from trainer.terms.reactions import reaction_table


def build_tables(
    lexicons: Path,
    drug_spans: Path,
    adr_spans: Path,
    reaction_groups: Path | None,
    about_drugs: Sequence[Path],
    ordinary: Sequence[Path],
    dictionary: Path,
    out: Path,
) -> None:
    """Write `drugs.tsv` and `reactions.tsv`."""
    english = set(dictionary.read_text(encoding="utf-8").lower().split())
    drugs = drug_table(
        lexicons, read_spans(drug_spans), read_texts(about_drugs), read_texts(ordinary), english
    )
    groups = read_groups(reaction_groups) if reaction_groups else []
    reactions = reaction_table(lexicons, read_spans(adr_spans), groups, english)
    out.mkdir(parents=True, exist_ok=True)
    _write(out / "drugs.tsv", dict(sorted(drugs.items(), key=lambda item: item[::-1])), "+".join)
    _write(
        out / "reactions.tsv",
        reactions,
        lambda term: f"{term.name}\t{term.code or ''}\t{'serious' * term.serious}",
    )


def _write[Meaning](path: Path, table: Mapping[str, Meaning], cells: Callable[[Meaning], str]) -> None:
    """A line for each meaning, in the table's order: its cells, and then its phrases."""
    phrases = defaultdict(list)
    for phrase, meaning in table.items():
        phrases[cells(meaning)].append(phrase)
    path.write_text("".join("\t".join([meaning, *same]) + "\n" for meaning, same in phrases.items()), "utf-8")
    say(f"{path}: {len(table)} phrases for {len(phrases)} meanings")
