"""The public lexicons, as tables from a phrase to its meaning."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from monitor.text.terms import words
from trainer.data.readers import read_columns

_SALTS = re.compile(
    r"(?<=\w) (?:(?:di|hydro|mono)?(?:chloride|bromide|sodium|hydrate|hydrochloride)|potassium|calcium"
    r"|magnesium|(?:bi)?sulfate|(?:bi)?tartrate|(?:di)?mesylate|(?:di)?propionate|maleate|acetate|citrate"
    r"|succinate|fumarate|phosphate|besylate|oxalate|hyclate|furoate|valerate|pamoate|trihydrate"
    r"|carbonate|saccharate|aspartate|tromethamine|polistirex|xinafoate|acetonide|recombinant|human"
    r"|medoxomil|axetil|etexilate|cypionate|enanthate|decanoate|palmitate|benzoate|anhydrous)\b"
)
_MINERALS = ("sodium", "potassium", "calcium", "ammonium", "zinc", "barium", "silver", "ferrous")
_GENERIC_ENDING = re.compile(r"(?:mab|nib|cept|vir|tide|parin|gliflozin|gliptin)$")
Found = dict[str, tuple[str, ...]]


def entry_for(phrase: str) -> str:
    """A phrase as tables spell it."""
    return " ".join(words(phrase.replace("_", " ")))


def drug_names(folder: Path) -> Found:
    """Generic names and brands from Drugs@FDA, DrugBank and RedMed."""
    names: Found = {}
    products = sorted(
        read_columns(folder / "fda_brand_ingredient.tsv"), key=lambda row: -int(row["products"])
    )
    brands: Found = {}
    for row in products:
        ingredients = tuple(sorted({_base(part) for part in re.split(r" ?[;|] ?", row["ingredients"])}))
        names.update({entry_for(name): (name,) for name in ingredients})
        brands.setdefault(entry_for(row["name"]), ingredients)
    # "Somatuline Depot" is called Somatuline. The simplest product speaks for its family.
    for brand, ingredients in sorted(brands.items(), key=lambda item: (" " in item[0], len(item[1]))):
        names.setdefault(brand.partition(" ")[0], ingredients)

    for row in read_columns(folder / "drugbank_vocabulary.tsv"):
        name, synonyms = entry_for(row["name"]), list(map(entry_for, row["synonyms"].split(" | ")))
        # DrugBank also lists foods and reagents. Medicines have a Latin name or a telling ending.
        latin = any(synonym.endswith("um") and synonym[:4] == name[:4] for synonym in synonyms)
        if name.isalpha() and (latin or _GENERIC_ENDING.search(name)):
            approved = next((names[synonym] for synonym in synonyms if synonym in names), (name,))
            names.setdefault(name, approved if len(approved) == 1 else (name,))

    contents: dict[str, set[str]] = defaultdict(set)
    for row in read_columns(folder / "redmed_drug_lexicon.tsv"):
        for brand in map(entry_for, row["known"].split(",")):
            if brand.isalpha():
                contents[brand].update(names.get(entry_for(row["drug"]), ()))
    return {brand: tuple(sorted(parts)) for brand, parts in contents.items() if 0 < len(parts) < 4} | names


def redmed_misspellings(folder: Path) -> set[str]:
    """Words that RedMed takes for misspelt drug names. Some are other words."""
    drugs = read_columns(folder / "redmed_drug_lexicon.tsv")
    return {
        word
        for row in drugs
        for column in ("misspellingPhon", "edOne", "edTwo")
        for word in row[column].split(",")
    }


def symptoms(folder: Path) -> Iterator[tuple[str, str]]:
    """Phrases of the Symptom Ontology, each with its symptom's name."""
    for row in read_columns(folder / "symptom_ontology.tsv"):
        if "symptom" not in row["name"] and "obsolete" not in row["name"]:
            for phrase in filter(None, [row["name"], *row["synonyms"].split(" | ")]):
                yield entry_for(phrase), row["name"].lower()


def patients_phrases(folder: Path) -> Iterator[tuple[str, str]]:
    """Phrases of PsyTAR, each with the name of its concept."""
    for row in read_columns(folder / "psytar_adr_phrases.tsv"):
        if "," not in row["phrase"] and row["umls"].count("/") > 1:
            yield entry_for(row["phrase"]), entry_for(row["umls"].split("/")[1])


def _base(ingredient: str) -> str:
    ingredient = re.split(r"[/,(]", ingredient)[0].strip()
    return ingredient if ingredient.startswith(_MINERALS) else _SALTS.sub("", ingredient)
