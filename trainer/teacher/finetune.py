"""Fine-tunes a pretrained transformer, on a GPU if there is one, with checkpoints."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from monitor.errors import FatalError
from trainer.optimisation import warmup_linear_decay
from trainer.progress import progress

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
INFERENCE_BATCH = 2048 if DEVICE == "cuda" else 32
"""Texts in a batch that is scored or generated."""
_CHECKPOINT_SECONDS = 300
_MAX_GRADIENT_NORM = 1.0
# cuDNN plans its attention anew for each shape of batch, which takes longer than the step.
torch.backends.cuda.enable_cudnn_sdp(False)


def load(kind: Any, pretrained: str, **options: object) -> Any:
    """A model or a tokenizer of that `transformers` class, by its Hugging Face name or its folder."""
    try:
        return kind.from_pretrained(pretrained, **options)
    except (OSError, ValueError) as error:
        raise FatalError(f"cannot load {pretrained}: {error}") from error


class FineTuner:
    """A network and its checkpoint, from which it starts if that exists."""

    def __init__(self, network: torch.nn.Module, checkpoint: Path) -> None:
        self._network, self._checkpoint = network.to(DEVICE), checkpoint
        self._saved: dict[str, Any] = torch.load(checkpoint, DEVICE) if checkpoint.exists() else {}
        if self._saved:
            network.load_state_dict(self._saved.pop("network"))
        self.finished = checkpoint.exists() and "optimizer" not in self._saved

    def fit(
        self,
        batches: Sequence[NDArray[np.intp]],
        loss: Callable[[NDArray[np.intp]], torch.Tensor],
        rate: float,
    ) -> None:
        """One step a batch, with warm-up to `rate` and linear decay."""
        optimizer = torch.optim.AdamW(self._network.parameters(), fused=True)
        if "optimizer" in self._saved:
            optimizer.load_state_dict(self._saved.pop("optimizer"))
        self._network.train()
        saved_at = time.monotonic()
        steps = range(self._saved.get("step", 0), len(batches))
        for step in progress(steps, f"{self._checkpoint.stem}: training"):
            optimizer.param_groups[0]["lr"] = rate * warmup_linear_decay((step + 1) / len(batches))
            torch.autograd.backward(loss(batches[step]))
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), _MAX_GRADIENT_NORM, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            if time.monotonic() > saved_at + _CHECKPOINT_SECONDS:
                self._save(step=step + 1, optimizer=optimizer.state_dict())
                saved_at = time.monotonic()
        self._save()
        self.finished = True

    def _save(self, **unfinished: object) -> None:
        partial = self._checkpoint.with_suffix(".partial")
        torch.save({"network": self._network.state_dict(), **unfinished}, partial)
        partial.replace(self._checkpoint)


def padded(tokens: Sequence[Sequence[int]], pad_id: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Rows of one length on the device, and their attention mask."""
    lengths = np.array([len(row) for row in tokens])
    present = np.arange(lengths.max()) < lengths[:, None]
    rows = np.full(present.shape, pad_id)
    rows[present] = np.concatenate(tokens)
    return torch.from_numpy(rows).to(DEVICE), torch.from_numpy(present).to(DEVICE)
