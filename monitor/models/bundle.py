"""A folder of trained networks, and the manifest that describes it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from monitor.errors import FatalError
from monitor.tasks import TASKS, Task
from monitor.text.preprocessor import Preprocessor, TextSettings
from monitor.text.vocabulary import Vocabulary

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parent / "shipped"
KERAS, INT8, WORDS = ".keras", ".tuned.npz", ".words.json"
"""Each network has one file with each of these endings."""

Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class Manifest(BaseModel):
    """Everything about a bundle but its weights."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    name: Name
    text: TextSettings
    networks: dict[Name, list[Task]]
    """The tasks that each network answers."""
    thresholds: dict[Task, float]
    length_penalties: dict[Task, float]
    """Log-odds taken from a long post's best window for each factor of e in its length."""
    languages: list[str] = ["en"]
    parent: str | None = None
    """The version of the bundle that this one was trained from."""
    tagger: bool = False
    """Whether its network also tags tokens and has a screen."""
    screen_threshold: float = 0.0
    """A window whose screen scores are all below this keeps them, and skips the encoder."""
    data: str
    validation_f1: dict[Task, float] = {}
    checksums: dict[str, str] = {}

    @model_validator(mode="after")
    def _answers_every_task(self) -> Self:
        if tuple(task for tasks in self.networks.values() for task in tasks) != TASKS:
            raise ValueError(f"the networks must answer {', '.join(TASKS)}, in that order")
        if not set(TASKS) == self.thresholds.keys() == self.length_penalties.keys():
            raise ValueError("every task needs a threshold and a length penalty")
        if self.tagger and len(self.networks) > 1:
            raise ValueError("a tagger needs one shared network")
        return self


@dataclass(frozen=True)
class Bundle:
    """A bundle whose files match their checksums."""

    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, model: str | Path) -> Self:
        """The shipped bundle of that name, or else the one in that folder."""
        shipped = sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))
        folder = SHIPPED / model if model in shipped else Path(model)
        if not (folder / MANIFEST).is_file():
            raise FatalError(f"model {model}: not {', '.join(shipped)} or a folder with a {MANIFEST}")
        try:
            bundle = cls(folder, _read_manifest(folder / MANIFEST))
            for name in bundle.file_names():
                if checksum(folder / name) != bundle.manifest.checksums.get(name):
                    raise FatalError(f"{name} does not match its checksum; copy the bundle again")
        except (FatalError, OSError) as error:
            raise FatalError(f"model {model}: {error}") from error
        return bundle

    @property
    def version(self) -> str:
        """The name and a digest of the weights, as events and metrics show it."""
        digest = hashlib.sha256("".join(sorted(self.manifest.checksums.values())).encode())
        return f"{self.manifest.name}-{digest.hexdigest()[:8]}"

    def file_names(self) -> list[str]:
        """The files beside the manifest."""
        return [name + end for name in self.manifest.networks for end in (KERAS, INT8, WORDS)]

    def vocabulary(self, network: str) -> Vocabulary:
        """The words that a network knows."""
        return Vocabulary.model_validate_json((self.folder / (network + WORDS)).read_bytes())

    def preprocessor(self) -> Preprocessor:
        """A new one, as the networks were trained with."""
        if not self.manifest.text.plain_spelling:
            return Preprocessor(self.manifest.text)
        return self.vocabulary(next(iter(self.manifest.networks))).preprocessor(self.manifest.text)


def checksum(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as stored:
        return hashlib.file_digest(stored, "sha256").hexdigest()


def _read_manifest(path: Path) -> Manifest:
    try:
        written = json.loads(path.read_bytes())
        if written["format_version"] > FORMAT_VERSION:
            raise FatalError(
                f"its format is version {written['format_version']} and this release reads up to "
                f"{FORMAT_VERSION}; upgrade rxwatch"
            )
        return Manifest.model_validate(written)
    except ValidationError as error:
        raise FatalError.invalid(MANIFEST, error) from error
    except (ValueError, KeyError, TypeError) as error:
        raise FatalError(f"{MANIFEST} is damaged: {error}") from error
