"""Turns trained networks into a bundle on disk."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from monitor.errors import FatalError
from monitor.models.bundle import INT8, KERAS, MANIFEST, WORDS, Bundle, Manifest, checksum
from monitor.models.network import keras
from monitor.tasks import TASKS, Task
from monitor.text.preprocessor import TextSettings
from monitor.text.vocabulary import Vocabulary
from trainer.export.int8 import quantise


class Trained(Protocol):
    """A network, with what it reads and answers."""

    model: keras.Model
    vocabulary: Vocabulary
    tasks: Sequence[Task]
    text: TextSettings


def check_writable(out: Path) -> None:
    """Refuse, before hours of training, a folder that could not be written."""
    if out.exists():
        raise FatalError(f"{out} exists; choose a new folder for the bundle")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryDirectory(dir=out.parent).cleanup()
    except OSError as error:
        raise FatalError(f"{out}: {error.strerror}") from error


def manifest_for(
    out: Path,
    networks: Mapping[str, Trained],
    thresholds: dict[Task, float],
    data: str,
    parent: Bundle | None = None,
    screen_threshold: float = 0,
) -> Manifest:
    """A manifest without length penalties."""
    first = next(iter(networks.values()))
    return Manifest(
        name="".join(c if c.isalnum() or c in "-." else "_" for c in out.name).lstrip("-.") or "model",
        text=first.text,
        networks={name: list(network.tasks) for name, network in networks.items()},
        thresholds=thresholds,
        length_penalties=dict.fromkeys(TASKS, 0.0),
        parent=parent.version if parent else None,
        tagger=any(layer.name == "tagger" for layer in first.model.layers),
        screen_threshold=screen_threshold,
        data=data,
    )


@contextmanager
def staged_bundle(
    out: Path, networks: Mapping[str, Trained], manifest: Manifest
) -> Iterator[tuple[Bundle, dict[str, Any]]]:
    """Write beside `out`, let the caller measure it and add to the manifest, and then rename.

    So a reader never sees half a bundle. After a failure the hidden folder stays, with the weights.
    """
    folder = Path(tempfile.mkdtemp(prefix=f".{out.name}.", dir=out.parent))
    for name, network in networks.items():
        network.model.save(folder / (name + KERAS))
        np.savez(folder / (name + INT8), **quantise(network.model, network.vocabulary, network.tasks))
        (folder / (name + WORDS)).write_text(network.vocabulary.model_dump_json(), "utf-8")
    bundle = Bundle(folder, manifest)
    additions: dict[str, Any] = {"checksums": {name: checksum(folder / name) for name in bundle.file_names()}}
    yield bundle, additions
    (folder / MANIFEST).write_text(
        manifest.model_copy(update=additions).model_dump_json(indent=2) + "\n", "utf-8"
    )
    folder.chmod(0o755)
    folder.rename(out)
