"""A pretrained language model, fine-tuned to write more posts like the real ones."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM, AutoTokenizer

from trainer.data.batchers import by_length, of_one_length
from trainer.teacher.finetune import DEVICE, INFERENCE_BATCH, FineTuner, load, padded
from trainer.teacher.prose import as_prose

_BATCH, _EPOCHS, _RATE = 96, 3, 2e-4
_MAX_TOKENS = 48
"""Tokens in a written post."""
_MIN_P = 0.005
"""Of a token that may be written, against the likeliest."""


class Generator:
    """Generates a post from a prompt. It may stray from it, so a teacher must score it."""

    def __init__(self, pretrained: str, checkpoint: Path) -> None:
        self._tokenizer = load(AutoTokenizer, pretrained)
        self._end = self._tokenizer.eos_token_id
        self._model = load(AutoModelForCausalLM, pretrained)
        self._tuner = FineTuner(self._model, checkpoint)

    def fit(self, prompts: Sequence[str], texts: Sequence[str], seed: int) -> None:
        """Learn to follow each prompt with its text, resuming from the checkpoint if there is one."""
        if self._tuner.finished:
            return
        posts = self._tokenize(["".join(map(as_prose, text.split())) for text in texts])
        tokens = [
            prompt + [*post, self._end][:_MAX_TOKENS]
            for prompt, post in zip(self._tokenize(prompts), posts, strict=True)
        ]
        rng, lengths = np.random.default_rng(seed), [len(row) for row in tokens]

        def loss(rows: NDArray[np.intp]) -> torch.Tensor:
            batch, present = padded([tokens[row] for row in rows], self._end)
            with torch.autocast(DEVICE, torch.bfloat16):
                labels = batch.where(present, -100)
                answer = self._model(batch, attention_mask=present, labels=labels, use_cache=False)
            return torch.as_tensor(answer.loss)

        batches = [
            rows for _ in range(_EPOCHS) for rows in by_length(lengths, _BATCH, _BATCH * 2 * _MAX_TOKENS, rng)
        ]
        self._tuner.fit(batches, loss, _RATE)

    def generate(self, prompts: Sequence[str], seed: int) -> list[str]:
        """A post for each prompt, in no order."""
        torch.manual_seed(seed)
        tokens, posts = self._tokenize(prompts), []
        self._model.eval().to(torch.bfloat16)
        for rows in of_one_length([len(row) for row in tokens], INFERENCE_BATCH):
            batch, present = padded([tokens[row] for row in rows], self._end)
            written = self._model.generate(
                batch,
                attention_mask=present.long(),
                do_sample=True,
                top_k=0,
                min_p=_MIN_P,
                max_new_tokens=_MAX_TOKENS,
                pad_token_id=self._end,
            )
            posts += self._tokenizer.batch_decode(
                written[:, batch.shape[1] :].tolist(), skip_special_tokens=True
            )
        return [" ".join(post.split()) for post in posts]

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        tokens: list[list[int]] = self._tokenizer(list(texts), add_special_tokens=False)["input_ids"]
        return tokens
