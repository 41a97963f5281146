"""`teach` with real transformers, small and untrained. It needs the `teach` extra."""

from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest
from click.testing import CliRunner

torch = pytest.importorskip("torch", reason="needs rxwatch[teach]")

import transformers  # noqa: E402

from monitor.tasks import DRUG, LABELS  # noqa: E402
from trainer.cli import main  # noqa: E402
from trainer.evaluation.predictor import Predictor  # noqa: E402
from trainer.teacher import finetune, generator, model  # noqa: E402
from trainer.teacher.scores import CHECKPOINT, read_scores, read_word_vectors  # noqa: E402


@pytest.fixture(scope="module")
def models(written, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrained")
    torch.manual_seed(0)
    tokenizer = transformers.RobertaTokenizer().train_new_from_iterator([written.texts], 2000)
    sizes = {
        "vocab_size": len(tokenizer),
        "hidden_size": 64,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    ends = {name: getattr(tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    for name, network in {
        "encoder": transformers.RobertaModel(
            transformers.RobertaConfig(intermediate_size=64, **sizes, **ends)
        ),
        "writer": transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes, **ends)),
    }.items():
        network.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder


def test_teach_learns_scores_new_texts_and_resumes(models, files, written, tmp_path, monkeypatch):
    monkeypatch.setattr(model, "_RATE_BY_DEPTH", 5e-3)
    folder = tmp_path / "teacher"
    command = [
        "teach",
        folder,
        "--epochs=3",
        "--pretrained",
        models / "encoder",
        "--writer",
        models / "writer",
    ]
    command += [f"--{task}={path}" for task, path in files.items()]

    def teach(texts):
        done = CliRunner().invoke(main, [*map(str, command), f"--texts={texts}"], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return read_scores(folder)

    first = teach(1000)
    weights = (folder / CHECKPOINT).read_bytes()
    (folder / "scores-00099.partial").write_text("cut sho")
    more = teach(1100)

    assert (folder / CHECKPOINT).read_bytes() == weights
    assert more.texts[: len(first)] == first.texts
    assert len(more) == len(set(more.texts)) == 1100
    validation, adr = written[written.held_out()], LABELS.index("adr")
    assert not set(more.texts) & set(validation.texts)
    assert read_word_vectors(folder)["headache"].shape == (64,)
    scores, answers = Predictor.open(str(folder)).scores(validation.texts)[:, adr], validation.targets[:, adr]
    assert scores[answers == 1].mean() > scores[answers == 0].mean() + 0.3
    by_word = defaultdict(list)
    for text, tags in zip(more.texts, more.tags, strict=True):
        for word, tag in zip(text.split(), tags, strict=True):
            by_word[word].append(float(tag[DRUG]))
    assert fmean(by_word["anydrug"]) > 0.5 > fmean(by_word["gave"])


def test_a_generator_that_cannot_be_loaded_is_named_before_any_training(models, tmp_path):
    names = [f"--pretrained={models / 'encoder'}", f"--writer={tmp_path}"]
    done = CliRunner().invoke(main, ["teach", str(tmp_path / "teacher"), *names])
    assert f"cannot load {tmp_path}" in done.output
    assert not (tmp_path / "teacher").exists()


def test_the_generator_follows_its_prompts(models, tmp_path, monkeypatch):
    monkeypatch.setattr(generator, "_RATE", 2e-2)
    posts = {"adr\n": "xanax made me dizzy", "flu shot\n": "got my flu shot"}
    generator.Generator(str(models / "writer"), tmp_path / "w.pt").fit(
        [*posts] * 1000, [*posts.values()] * 1000, 0
    )
    saved = generator.Generator(str(models / "writer"), tmp_path / "w.pt")
    for prompt, post in posts.items():
        assert saved.generate([prompt] * 20, 0).count(post) >= 15


def test_interrupted_training_ends_where_unbroken_training_does(tmp_path, monkeypatch):
    monkeypatch.setattr(finetune, "_CHECKPOINT_SECONDS", -1)

    def fit(name, stop_at=None):
        torch.manual_seed(0)
        network, taken = torch.nn.Linear(1, 1), []

        def loss(rows):
            if rows[0] == stop_at:
                raise KeyboardInterrupt
            taken.append(rows[0])
            return network(torch.tensor(rows, dtype=torch.float32, device=finetune.DEVICE)).square().sum()

        finetune.FineTuner(network, tmp_path / name).fit(list(np.arange(10)[:, None]), loss, 0.1)
        return taken, network.weight.item()

    with pytest.raises(KeyboardInterrupt):
        fit("broken.pt", stop_at=6)
    assert fit("broken.pt") == ([6, 7, 8, 9], fit("whole.pt")[1])
