"""Turns trained networks into a bundle on disk."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from monitor.errors import FatalError
from monitor.events.decisions import decide
from monitor.models.bundle import INT8, KERAS, MANIFEST, WORDS, Bundle, Manifest, checksum
from monitor.models.scorer import Scorer
from monitor.tasks import COLUMNS, TASKS, Task
from trainer.data.corpus import Corpus
from trainer.data.examples import held_out
from trainer.evaluation.metrics import measures
from trainer.export.int8 import export
from trainer.progress import say
from trainer.student.calibration import choose_length_penalties
from trainer.student.loop import Student


def check_free(out: Path) -> None:
    """Refuse, before hours of training, a folder that could not be written."""
    if out.exists():
        raise FatalError(f"{out} exists; choose a new folder for the bundle")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryDirectory(dir=out.parent).cleanup()
    except OSError as error:
        raise FatalError(f"{out}: {error.strerror}") from error


def write_bundle(
    out: Path,
    students: Mapping[str, Student],
    thresholds: dict[Task, float],
    corpus: Corpus,
    data: str,
    penalties: dict[Task, float] | float,
) -> None:
    """Write beside `out`, then rename, so that a reader never sees half a bundle.

    `penalties` are the length penalties, or the least from which to choose them.
    After a failure the hidden folder stays, since it holds hours of training.
    """
    manifest = Manifest(
        name="".join(c if c.isalnum() or c in "-." else "_" for c in out.name).lstrip("-.") or "model",
        text=next(iter(students.values())).preprocessor.settings,
        networks={name: list(student.tasks) for name, student in students.items()},
        thresholds=thresholds,
        length_penalties=dict.fromkeys(TASKS, 0.0),
        data=data,
    )
    folder = Path(tempfile.mkdtemp(prefix=f".{out.name}.", dir=out.parent))
    for name, student in students.items():
        student.model.save(folder / (name + KERAS))
        export(student.model, student.vocabulary, student.tasks, folder / (name + INT8))
        (folder / (name + WORDS)).write_text(student.vocabulary.model_dump_json(), "utf-8")
    bundle = Bundle(folder, manifest)
    scorer, validation = Scorer.of(bundle), corpus.validation
    flags = decide(scorer(validation.texts).scores, thresholds)
    f1 = {
        task: round(float(measures(flags[known, columns], validation.targets[known, columns])[2]), 3)
        for task, columns in COLUMNS.items()
        if (known := validation.knows(task)).any()
    }
    if not isinstance(penalties, dict):
        ordinary = [text for text in corpus.ordinary if held_out(text)]
        penalties = choose_length_penalties(scorer, thresholds, ordinary, penalties)
    found = {
        "validation_f1": f1,
        "checksums": {name: checksum(folder / name) for name in bundle.file_names()},
        "length_penalties": penalties,
    }
    (folder / MANIFEST).write_text(
        manifest.model_copy(update=found).model_dump_json(indent=2) + "\n", "utf-8"
    )
    folder.chmod(0o755)
    folder.rename(out)
    scores = ", ".join(f"{task} {value}" for task, value in f1.items())
    say(f"wrote {out}" + (f"; validation F1: {scores}" if scores else ""))
