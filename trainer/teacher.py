"""A pretrained transformer, fine-tuned on all four tasks, whose scores a student learns from."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from monitor.tasks import COLUMNS, LABELS, Floats, probabilities
from monitor.text.folding import fold
from monitor.text.preprocessor import LINK
from trainer.batching import by_length
from trainer.examples import Examples
from trainer.progress import progress

_LINK = re.compile(LINK)
_MENTIONS = re.compile(r"(?:@\w+ ?)+")
_BATCH = 32
_LEARNING_RATE = 4e-5
_CHECKPOINT_STEPS = 200
# The share of training after which the lower layers are frozen, which saves a third of each step.
_LOWER_HALF_SETTLED = 0.15


class Teacher:
    """Mean-pooled encoder with one linear output a label. Runs on a GPU if there is one."""

    def __init__(self, pretrained: str, checkpoint: Path, seed: int) -> None:
        torch.manual_seed(seed)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._checkpoint, self._seed = checkpoint, seed
        self._tokenizer = AutoTokenizer.from_pretrained(pretrained)
        self._encoder = AutoModel.from_pretrained(pretrained, attention_probs_dropout_prob=0.0)
        self._encoder.embeddings.requires_grad_(False)
        self._output = torch.nn.Linear(self._encoder.config.hidden_size, len(LABELS))
        self._network = torch.nn.ModuleList([self._encoder, self._output]).to(self._device)
        self._saved = torch.load(checkpoint, self._device) if checkpoint.exists() else {}
        if self._saved:
            self._network.load_state_dict(self._saved.pop("network"))

    def fit(self, examples: Examples, epochs: int) -> None:
        """Fine-tune, going on from the checkpoint if there is one."""
        tokens = self._tokenize(examples.texts)
        rng = np.random.default_rng(self._seed)
        lengths = [len(row) for row in tokens]
        batches = [rows for _ in range(epochs) for rows in by_length(lengths, _BATCH, rng)]
        optimizer = torch.optim.AdamW(self._network.parameters(), fused=True)
        if "optimizer" in self._saved:
            optimizer.load_state_dict(self._saved.pop("optimizer"))
        self._network.train()
        for step in progress(range(self._saved.get("step", 0), len(batches)), "teacher: training"):
            done = (step + 1) / len(batches)
            if done > _LOWER_HALF_SETTLED:
                layers = self._encoder.encoder.layer
                layers[: len(layers) // 2].requires_grad_(False)
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(done / 0.06, (1.01 - done) / 0.95)
            logits = self._logits([tokens[row] for row in batches[step]])
            targets = torch.from_numpy(examples.targets[batches[step]]).to(self._device)
            torch.autograd.backward(_loss(logits, targets))
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            if done == 1 or (step + 1) % _CHECKPOINT_STEPS == 0:
                state = {"network": self._network.state_dict(), "step": step + 1}
                partial = self._checkpoint.with_suffix(".partial")
                torch.save(state | ({"optimizer": optimizer.state_dict()} if done < 1 else {}), partial)
                partial.replace(self._checkpoint)

    def score(self, texts: Sequence[str]) -> Floats:
        """The five scores of each text."""
        tokens = self._tokenize(texts)
        order = np.argsort([len(row) for row in tokens])
        logits = np.empty((len(texts), len(LABELS)), np.float32)
        self._network.eval()
        # One autocast around all batches converts the weights once.
        with torch.no_grad(), torch.autocast(self._device, torch.bfloat16):
            for start in range(0, len(order), _BATCH):
                rows = order[start : start + _BATCH]
                logits[rows] = self._logits([tokens[row] for row in rows]).cpu().numpy()
        return probabilities(logits)

    def describe(self, words: Sequence[str]) -> Floats:
        """What the encoder makes of each word on its own, averaged over its layers."""
        tokens = self._tokenize(words)
        lengths = np.array([len(row) for row in tokens])
        vectors = np.empty((len(words), self._encoder.config.hidden_size), np.float32)
        self._network.eval()
        with torch.no_grad(), torch.autocast(self._device, torch.bfloat16):
            for length in np.unique(lengths):
                same = np.flatnonzero(lengths == length)
                for rows in np.array_split(same, -(-len(same) // 256)):
                    batch = torch.tensor([tokens[row] for row in rows], device=self._device)
                    layers = torch.stack(self._encoder(batch, output_hidden_states=True).hidden_states)
                    inside = layers[:, :, 1 : max(length - 1, 2)]
                    vectors[rows] = inside.float().mean((0, 2)).cpu().numpy()
        return vectors

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        # Letter case differs between the labelled files for reasons unrelated to the labels.
        plain = [_MENTIONS.sub("@ ", _LINK.sub("http", fold(text).lower())) for text in texts]
        tokens: list[list[int]] = self._tokenizer(
            [" " + " ".join(text.split()) for text in plain], truncation=True, max_length=72
        )["input_ids"]
        return tokens

    def _logits(self, tokens: list[list[int]]) -> torch.Tensor:
        batch = self._tokenizer.pad({"input_ids": tokens}, return_tensors="pt").to(self._device)
        with torch.autocast(self._device, torch.bfloat16):
            states = self._encoder(**batch).last_hidden_state
        mask = batch["attention_mask"].unsqueeze(-1)
        with torch.autocast(self._device, enabled=False):
            logits: torch.Tensor = self._output((states.float() * mask).sum(1) / mask.sum(1))
        return logits


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Negative log-likelihood of the answers that are known."""
    total = logits.new_zeros(())
    for columns in COLUMNS.values():
        known = ~targets[:, columns.start].isnan()
        own, wanted = logits[known, columns], targets[known, columns]
        normaliser = torch.nn.functional.pad(own, (0, 1)).logsumexp(1)
        total = total + (normaliser - (own * wanted).sum(1)).sum()
    return total / len(logits)
