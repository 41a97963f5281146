"""Pass rates on model-written sentences that each probe one skill."""

import tomllib
from typing import Any

from monitor.events.schema import Event
from monitor.tasks import COLUMNS, Task
from trainer.evaluation.predictor import Predictor
from trainer.resources import RESOURCES


def failures(predictor: Predictor) -> dict[str, tuple[list[str], int]]:
    """For each kind: the sentences that failed, and how many there are in all."""
    results = {}
    for name, kind in tomllib.loads((RESOURCES / "behaviour.toml").read_text("utf-8")).items():
        cases = kind.get("cases") or [{"text": text} for text in kind["sentences"]]
        texts = [case["text"] for case in cases]
        wrong = [
            case["text"]
            for case, flags, events in zip(
                cases, predictor.flags(texts), predictor.events(texts), strict=True
            )
            if any(flags[COLUMNS[task]].any() != wanted for task, wanted in kind.get("expect", {}).items())
            or not _fields_match(case, events)
        ]
        results[name] = wrong, len(texts)
    return results


def _fields_match(case: dict[str, Any], events: dict[Task, Event]) -> bool:
    reactions = events["adr"].reactions if "adr" in events else []
    blamed: dict[str, set[str]] = {}
    for reaction in reactions:
        blamed.setdefault(reaction.term, set()).update(reaction.ingredients)
    named = {name for event in events.values() for drug in event.drugs for name in drug.ingredients}
    return (
        ("reactions" not in case or blamed == {term: set(names) for term, names in case["reactions"].items()})
        and ("serious" not in case or {reaction.serious for reaction in reactions} == {case["serious"]})
        and ("drugs" not in case or named - {"vaccines (class)"} == set(case["drugs"]))
    )
