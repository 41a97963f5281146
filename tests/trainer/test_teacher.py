"""`teach` with real transformers, small and untrained. It needs the `teach` extra."""

import csv
import random

import numpy as np
import pytest
from click.testing import CliRunner

torch = pytest.importorskip("torch", reason="needs rxwatch[teach]")

import transformers  # noqa: E402

from monitor.tasks import COLUMNS, LABELS  # noqa: E402
from trainer import finetuning, teacher, writer  # noqa: E402
from trainer.cli import main  # noqa: E402
from trainer.data.examples import held_out  # noqa: E402
from trainer.data.patterns import patterned  # noqa: E402
from trainer.teacher.scores import CHECKPOINT, SCORES, read_scores, read_words  # noqa: E402

EXAMPLES = patterned(["ibuprofen", "sertraline", "tramadol", "xanax"], 4, random.Random(0))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrained")
    torch.manual_seed(0)
    tokenizer = transformers.RobertaTokenizer().train_new_from_iterator(
        [[t.lower() for t in EXAMPLES.texts]], 900
    )
    sizes = {
        "vocab_size": len(tokenizer),
        "hidden_size": 64,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    ends = {name: getattr(tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    for name, model in {
        "encoder": transformers.RobertaModel(
            transformers.RobertaConfig(intermediate_size=64, **sizes, **ends)
        ),
        "writer": transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes, **ends)),
    }.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder


def test_teach_learns_scores_new_texts_and_resumes(models, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "_RATE_BY_DEPTH", 5e-3)
    folder = tmp_path / "teacher"
    command = ["teach", folder, "--epochs=30"]
    command += ["--pretrained", models / "encoder", "--writer", models / "writer"]
    for task, columns in COLUMNS.items():
        own = EXAMPLES[EXAMPLES.knows(task)]
        with (tmp_path / f"{task}.csv").open("w", newline="") as sheet:
            csv.writer(sheet).writerows(
                [("text", "label"), *zip(own.texts, own.targets[:, columns.start], strict=True)]
            )
        command += [f"--{task}", tmp_path / f"{task}.csv"]

    def teach(texts):
        done = CliRunner().invoke(main, [*map(str, command), f"--texts={texts}"], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return read_scores(folder)

    first = teach(len(EXAMPLES))
    weights = (folder / CHECKPOINT).read_bytes()
    with (folder / SCORES).open("a") as kept:
        kept.write('{"text": "cut sho')
    more = teach(len(EXAMPLES) + 100)

    assert (folder / CHECKPOINT).read_bytes() == weights
    assert more.texts[: len(first)] == first.texts
    assert len(more) == len(set(more.texts)) == len(EXAMPLES) + 100
    assert not any(map(held_out, more.texts))
    assert read_words(folder)["xanax"].shape == (64,)
    validation, adr = EXAMPLES.split()[1], LABELS.index("adr")
    scores = teacher.Teacher(str(models / "encoder"), folder / CHECKPOINT, 0).score(validation.texts)[:, adr]
    answers = validation.targets[:, adr]
    assert scores[answers == 1].mean() > scores[answers == 0].mean() + 0.3


def test_a_writer_that_cannot_be_loaded_is_named_before_any_training(models, tmp_path):
    names = [f"--pretrained={models / 'encoder'}", f"--writer={tmp_path}"]
    done = CliRunner().invoke(main, ["teach", str(tmp_path / "teacher"), *names])
    assert f"cannot load {tmp_path}" in done.output
    assert not (tmp_path / "teacher").exists()


def test_the_writer_follows_its_cues(models, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_RATE", 2e-2)
    posts = {"adr\n": "xanax made me dizzy", "flu shot\n": "got my flu shot"}
    writer.Writer(str(models / "writer"), tmp_path / "w.pt").fit([*posts] * 1000, [*posts.values()] * 1000, 0)
    saved = writer.Writer(str(models / "writer"), tmp_path / "w.pt")
    for cue, post in posts.items():
        assert saved.write([cue] * 20, 0).count(post) >= 15


def test_interrupted_training_ends_where_unbroken_training_does(tmp_path, monkeypatch):
    monkeypatch.setattr(finetuning, "_CHECKPOINT_SECONDS", -1)

    def fit(name, stop_at=None):
        torch.manual_seed(0)
        network, taken = torch.nn.Linear(1, 1), []

        def loss(rows):
            if rows[0] == stop_at:
                raise KeyboardInterrupt
            taken.append(rows[0])
            return network(torch.tensor(rows, dtype=torch.float32, device=finetuning.DEVICE)).square().sum()

        finetuning.Tuned(network, tmp_path / name).fit(list(np.arange(10)[:, None]), loss, 0.1)
        return taken, network.weight.item()

    with pytest.raises(KeyboardInterrupt):
        fit("broken.pt", stop_at=6)
    assert fit("broken.pt") == ([6, 7, 8, 9], fit("whole.pt")[1])
