"""Starts a network from a smaller one, which it then scores exactly like."""

import numpy as np

from monitor.errors import FatalError
from monitor.models.bundle import KERAS, Bundle
from monitor.models.network import load
from monitor.tasks import TASKS, Floats
from monitor.text.vocabulary import UNKNOWN
from trainer.student.loop import Student

_GATES, _DIRECTIONS = 4, 2


def warm_start(student: Student, parent: Bundle) -> None:
    """Copy the parent's weights. New cells keep their random inputs, and feed nothing until trained."""
    name, *others = parent.manifest.networks
    old, known, new = load(parent.folder / (name + KERAS)), parent.vocabulary(name), student.model
    if others or known.buckets != student.vocabulary.buckets:
        raise FatalError(
            f"{parent.version} is not of the distilled recipe, so that recipe cannot start from it"
        )
    whole, *shared = old.get_layer("words").get_weights()
    new.get_layer("words").set_weights([whole[np.r_[UNKNOWN, known.ids(student.vocabulary.words)]], *shared])

    # For each layer's weights in turn: the number of blocks in its rows and in its columns.
    lower = [(1, _GATES)] * 3
    blocks = {"lower": lower * 2, "upper": [(_DIRECTIONS, _GATES), *lower[1:]] * 2}
    for layer in [*TASKS, *(f"{task}_attention" for task in TASKS), *["tagger"] * parent.manifest.tagger]:
        blocks[layer] = [(_DIRECTIONS, 1), (1, 1), (1, 1)]
    for layer, shapes in blocks.items():
        weights = zip(
            new.get_layer(layer).get_weights(), old.get_layer(layer).get_weights(), shapes, strict=False
        )
        new.get_layer(layer).set_weights([_widened(*each) for each in weights])


def _widened(new: Floats, old: Floats, blocks: tuple[int, int]) -> Floats:
    target, source = (
        array.reshape(blocks[0], -1, blocks[1], array.shape[-1] // blocks[1]) for array in (new.copy(), old)
    )
    target[..., : source.shape[3]] = 0
    target[:, : source.shape[1], :, : source.shape[3]] = source
    return target.reshape(new.shape)
