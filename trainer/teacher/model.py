"""A pretrained transformer, fine-tuned on the four tasks and the tags, whose scores a student learns from."""

from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from monitor.tasks import COLUMNS, LABELS, TAG_COLUMNS, TAGS, Floats, probabilities
from trainer.data.batchers import Rows, by_length, of_one_length
from trainer.data.examples import Examples, Tags
from trainer.optimisation import masked_cross_entropy
from trainer.teacher.finetune import DEVICE, INFERENCE_BATCH, FineTuner, load, padded
from trainer.teacher.prose import as_prose

_BATCH, _BATCH_SUBWORDS = 64, 5120
_MAX_SUBWORDS, _MAX_SUBWORDS_A_WORD = 400, 6
_TAG_LOSS_WEIGHT = 0.3
_RATE_BY_DEPTH = 4.8e-4
"""Divided by the number of layers, since deeper encoders diverge sooner."""


class _Input(NamedTuple):
    subwords: list[int]
    word_starts: list[int]
    """Each word's first subword, where its tags are read. Words past `_MAX_SUBWORDS` are left out."""


class Teacher:
    """It reads the student's tokens. Tasks are read from its mean state, and tags from each state."""

    def __init__(self, pretrained: str, checkpoint: Path, seed: int) -> None:
        torch.manual_seed(seed)
        self._seed = seed
        self._tokenizer = load(AutoTokenizer, pretrained)
        self._subwords: dict[str, list[int]] = {}
        self._encoder = load(AutoModel, pretrained, attention_probs_dropout_prob=0.0)
        self._encoder.embeddings.requires_grad_(False)
        self._output = torch.nn.Linear(self._encoder.config.hidden_size, len(LABELS) + len(TAGS))
        self._tuner = FineTuner(torch.nn.ModuleList([self._encoder, self._output]), checkpoint)

    @property
    def trained(self) -> bool:
        """Whether its checkpoint is that of a finished run."""
        return self._tuner.finished

    def fit(self, epochs: Sequence[Examples]) -> None:
        """Fine-tune on each epoch's examples, resuming from the checkpoint if there is one."""
        examples, rng = Examples.join(epochs), np.random.default_rng(self._seed)
        inputs = self._tokenize(examples.texts)
        lengths = np.array([len(one.subwords) for one in inputs])
        parts = np.split(np.arange(len(examples)), np.cumsum([len(epoch) for epoch in epochs])[:-1])
        batches = [
            part[rows] for part in parts for rows in by_length(lengths[part], _BATCH, _BATCH_SUBWORDS, rng)
        ]

        def loss(rows: Rows) -> torch.Tensor:
            tags = np.full((len(rows), lengths[rows].max(), len(TAGS)), np.nan, np.float32)
            for target, row in zip(tags, rows, strict=True):
                if (known := examples.tags[row]) is not None:
                    target[inputs[row].word_starts] = known[: len(inputs[row].word_starts)]
            targets, tag_targets = (
                torch.from_numpy(array).to(DEVICE) for array in (examples.targets[rows], tags)
            )
            logits, tag_logits = self._logits([inputs[row] for row in rows])
            total = masked_cross_entropy(torch, logits, targets, COLUMNS.values()).sum()
            total += (
                _TAG_LOSS_WEIGHT * masked_cross_entropy(torch, tag_logits, tag_targets, TAG_COLUMNS).sum()
            )
            return torch.as_tensor(total / _BATCH)

        self._tuner.fit(batches, loss, _RATE_BY_DEPTH / self._encoder.config.num_hidden_layers)

    def score(self, texts: Sequence[str]) -> Examples:
        """Normalised texts with their five scores and their tags."""
        inputs = self._tokenize(texts)
        logits = np.empty((len(texts), len(LABELS)), np.float32)
        tags: list[Tags | None] = [None] * len(texts)
        lengths = [len(one.subwords) for one in inputs]
        self._encoder.eval()
        # One autocast around all batches converts the weights once.
        with torch.no_grad(), torch.autocast(DEVICE, torch.bfloat16):
            for rows in by_length(lengths, INFERENCE_BATCH, 32 * INFERENCE_BATCH, np.random.default_rng(0)):
                logits[rows], by_subword = (
                    part.cpu().numpy() for part in self._logits([inputs[row] for row in rows])
                )
                shares = probabilities(by_subword.reshape(-1, len(TAGS)), TAG_COLUMNS).reshape(
                    by_subword.shape
                )
                for row, of_text in zip(rows.tolist(), shares, strict=True):
                    tags[row] = by_word = np.zeros((texts[row].count(" "), len(TAGS)), np.float16)
                    by_word[: len(inputs[row].word_starts)] = of_text[inputs[row].word_starts]
        return Examples(list(texts), probabilities(logits), tags)

    def word_vectors(self, words: Sequence[str]) -> Floats:
        """The encoder's states for each word on its own, averaged over its layers."""
        tokens = [one.subwords for one in self._tokenize(words)]
        vectors = np.empty((len(words), self._encoder.config.hidden_size), np.float32)
        self._encoder.eval()
        with torch.no_grad(), torch.autocast(DEVICE, torch.bfloat16):
            for rows in of_one_length([len(row) for row in tokens], INFERENCE_BATCH):
                batch = torch.tensor([tokens[row] for row in rows], device=DEVICE)
                layers = torch.stack(self._encoder(batch, output_hidden_states=True).hidden_states)
                vectors[rows] = layers[:, :, 1:-1].float().mean((0, 2)).cpu().numpy()
        return vectors

    def _tokenize(self, texts: Sequence[str]) -> list[_Input]:
        tokenizer, known = self._tokenizer, self._subwords
        if new := list(set(" ".join(texts).split()) - known.keys()):
            split = tokenizer(list(map(as_prose, new)), add_special_tokens=False)["input_ids"]
            known |= {
                word: ids[:_MAX_SUBWORDS_A_WORD] or [tokenizer.unk_token_id]
                for word, ids in zip(new, split, strict=True)
            }
        first, last, inputs = tokenizer.cls_token_id, tokenizer.sep_token_id, []
        for text in texts:
            words = [known[word] for word in text.split()]
            starts = [at for at in accumulate(map(len, words), initial=1) if at <= _MAX_SUBWORDS][
                : len(words)
            ]
            inputs.append(_Input([first, *[*chain(*words)][:_MAX_SUBWORDS], last], starts))
        return inputs

    def _logits(self, inputs: Sequence[_Input]) -> tuple[torch.Tensor, torch.Tensor]:
        batch, present = padded([one.subwords for one in inputs], self._tokenizer.pad_token_id)
        with torch.autocast(DEVICE, torch.bfloat16):
            states = self._encoder(batch, attention_mask=present).last_hidden_state
        with torch.autocast(DEVICE, enabled=False):
            outputs, mask = self._output(states.float()), present.unsqueeze(-1)
        return (outputs[..., : len(LABELS)] * mask).sum(1) / mask.sum(1), outputs[..., len(LABELS) :]
