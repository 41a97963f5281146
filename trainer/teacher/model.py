"""A pretrained transformer, fine-tuned on all four tasks, whose scores a student learns from."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from monitor.tasks import COLUMNS, LABELS, Floats, probabilities
from monitor.text.folding import fold
from monitor.text.preprocessor import LINK
from trainer.data.batchers import by_length, of_one_length
from trainer.data.examples import Examples
from trainer.teacher.finetune import AT_ONCE, DEVICE, Tuned, load, padded

_LINK = re.compile(LINK)
_MENTIONS = re.compile(r"(?:@\w+ ?)+")
_BATCH = 64
_RATE_BY_DEPTH = 4.8e-4
"""Divided by the number of layers, since deeper encoders diverge sooner."""


class Teacher:
    """Mean-pooled encoder with one linear output a label."""

    def __init__(self, pretrained: str, checkpoint: Path, seed: int) -> None:
        torch.manual_seed(seed)
        self._seed = seed
        self._tokenizer = load(AutoTokenizer, pretrained)
        self._encoder = load(AutoModel, pretrained, attention_probs_dropout_prob=0.0)
        self._encoder.embeddings.requires_grad_(False)
        self._output = torch.nn.Linear(self._encoder.config.hidden_size, len(LABELS))
        self._tuned = Tuned(torch.nn.ModuleList([self._encoder, self._output]), checkpoint)

    def fit(self, epochs: Sequence[Examples]) -> None:
        """Fine-tune on each epoch's examples, going on from the checkpoint if there is one."""
        if self._tuned.finished:
            return
        examples, rng = Examples.join(epochs), np.random.default_rng(self._seed)
        tokens = self._tokenize(examples.texts)
        lengths = np.array([len(row) for row in tokens])
        parts = np.split(np.arange(len(examples)), np.cumsum([len(epoch) for epoch in epochs])[:-1])
        batches = [part[rows] for part in parts for rows in by_length(lengths[part], _BATCH, rng)]

        def loss(rows: NDArray[np.intp]) -> torch.Tensor:
            targets = torch.from_numpy(examples.targets[rows]).to(DEVICE)
            return _loss(self._logits([tokens[row] for row in rows]), targets)

        self._tuned.fit(batches, loss, _RATE_BY_DEPTH / self._encoder.config.num_hidden_layers)

    def score(self, texts: Sequence[str]) -> Floats:
        """The five scores of each text."""
        tokens = self._tokenize(texts)
        logits = np.empty((len(texts), len(LABELS)), np.float32)
        self._encoder.eval()
        # One autocast around all batches converts the weights once.
        with torch.no_grad(), torch.autocast(DEVICE, torch.bfloat16):
            for rows in of_one_length([len(row) for row in tokens], AT_ONCE):
                logits[rows] = self._logits([tokens[row] for row in rows]).cpu().numpy()
        return probabilities(logits)

    def describe(self, words: Sequence[str]) -> Floats:
        """What the encoder makes of each word on its own, averaged over its layers."""
        tokens = self._tokenize(words)
        vectors = np.empty((len(words), self._encoder.config.hidden_size), np.float32)
        self._encoder.eval()
        with torch.no_grad(), torch.autocast(DEVICE, torch.bfloat16):
            for rows in of_one_length([len(row) for row in tokens], 256):
                batch = torch.tensor([tokens[row] for row in rows], device=DEVICE)
                layers = torch.stack(self._encoder(batch, output_hidden_states=True).hidden_states)
                inside = layers[:, :, 1 : max(batch.shape[1] - 1, 2)]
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
        batch, present = padded(tokens, self._tokenizer.pad_token_id)
        with torch.autocast(DEVICE, torch.bfloat16):
            states = self._encoder(batch, attention_mask=present).last_hidden_state
        mask = present.unsqueeze(-1)
        with torch.autocast(DEVICE, enabled=False):
            logits: torch.Tensor = self._output((states.float() * mask).sum(1) / mask.sum(1))
        return logits


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Negative log-likelihood of the answers that are known."""
    total = logits.new_zeros(())
    for columns in COLUMNS.values():
        own, wanted = logits[:, columns], targets[:, columns]
        normaliser = torch.nn.functional.pad(own, (0, 1)).logsumexp(1)
        losses = normaliser - (own * wanted.nan_to_num()).sum(1)
        total = total + (losses * ~wanted[:, 0].isnan()).mean()
    return total
