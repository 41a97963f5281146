import random

import numpy as np
import pytest

from monitor.errors import FatalError
from monitor.tasks import BLAMED, COLUMNS, DRUG, REACTION_BEGIN, REACTION_INSIDE
from monitor.text.preprocessor import Preprocessor
from trainer.data.augment import Augmenter
from trainer.data.corpus import DISTILLED_TEXT, Corpus, Sources
from trainer.data.epochs import supervised_epoch
from trainer.data.examples import Examples
from trainer.data.readers import read_labelled
from trainer.data.reviews import read_reviews
from trainer.teacher.prompts import Prompts
from trainer.teacher.transfer_set import TransferSet


def corpus_of(labelled, *texts, validate=True, **spans):
    return Corpus(Sources(labelled, *texts, **spans), Preprocessor(DISTILLED_TEXT), validate=validate)


def tagged(examples, row, *tags):
    return [
        word
        for word, value in zip(examples.texts[row].split(), examples.tags[row], strict=True)
        if (value[list(tags)] == 1).any()
    ]


def test_labels_may_be_numbers_or_names(tmp_path):
    labels = ["1", "1.0", "Intake", "possible intake", "2", "3", "no"]
    (tmp_path / "a.csv").write_text("Tweet,Class\n" + "".join(f"x,{label}\n" for label in labels))
    examples = read_labelled({"intake": [tmp_path / "a.csv"]})
    assert examples.targets[:, COLUMNS["intake"]].tolist() == [[1, 0]] * 3 + [[0, 1]] * 2 + [[0, 0]] * 2
    with pytest.raises(FatalError, match=r"a\.csv: line 4: 'Intake' is not a label for adr"):
        read_labelled({"adr": [tmp_path / "a.csv"]})


def test_a_lone_drug_is_blamed_and_one_of_two_is_left_unknown():
    labelled = Examples.unlabelled(
        ["Zoloft gave me dry mouth", "zoloft or prozac made me ill", "zoloft is fine"]
    )
    labelled.answers("adr")[:] = 1, 1, 0
    spans = {"zoloft gave me dry mouth": [(15, 24, REACTION_BEGIN)]}
    examples = corpus_of(labelled, spans=spans, validate=False).supervised
    assert tagged(examples, 0, BLAMED) == ["zoloft"]
    assert tagged(examples, 0, REACTION_BEGIN) == ["dry"]
    assert tagged(examples, 0, REACTION_INSIDE) == ["mouth"]
    assert np.isnan(examples.tags[1][[0, 2], BLAMED]).all()
    assert np.isnan(examples.tags[1][:, REACTION_BEGIN]).all()
    assert examples.tags[2][0].tolist() == [0, 0, 1, 0, 0]


def test_tags_follow_their_words_through_augmentation(written):
    corpus = corpus_of(written, ["the bus is late", "nice day!"])
    epoch = supervised_epoch(corpus, 2, 1, np.random.default_rng(0))
    assert [len(tags) for tags in epoch.tags] == [text.count(" ") for text in epoch.texts]
    one = Examples(
        ["so zoloft hurt "], np.ones((1, 5), np.float32), [np.eye(5, dtype=np.float16)[[4, DRUG, 0]]]
    )
    renamed = Augmenter(corpus, random.Random(1)).some_renamed(one, 1)
    assert tagged(renamed, 0, DRUG) == renamed.texts[0].split()[1:-1] != ["zoloft"]


def test_a_review_is_headed_by_its_drug_and_marked_only_in_sentences_with_a_reaction(tmp_path):
    sentences = [
        "label\tpost\ttext",
        "0\tzoloft.1\tI take it for nausea.",
        "1\tzoloft.1\tMore nausea.",
        "1\tzoloft.1\tUnlisted.",
    ]
    (tmp_path / "s.tsv").write_text("\n".join(sentences))
    (tmp_path / "p.tsv").write_text("phrase\nnausea, first week\n")
    ((text, spans),) = read_reviews(tmp_path / "s.tsv", tmp_path / "p.tsv").items()
    assert text.startswith("zoloft")
    assert text.endswith("I take it for nausea. More nausea. ")
    assert spans == [(len(text) - 8, len(text) - 2, REACTION_BEGIN)]


def test_the_teacher_scores_nothing_from_the_validation_tenth(written):
    rng, corpus = random.Random(0), corpus_of(written, [], [written.texts])
    transfer = TransferSet(corpus, 5000, rng)
    new = transfer.uncertain(transfer.altered(1500, rng), 500, rng)
    assert len(set(new)) == 500
    assert len(transfer.real) > 500
    assert not set(corpus.validation.texts) & {*transfer.real, *new}


def test_an_unlabelled_file_is_prompted_for_by_how_much_it_is_about_drugs():
    files = [["metformin upset my stomach"], [f"hospital {'x' * n}y opens" for n in range(3)]]
    corpus = corpus_of(Examples.unlabelled([]), [], files)
    scored = Examples.negatives(corpus.unlabelled)
    scored.targets[0] = 1, 0, 0.2, 0.8, 0
    prompts = Prompts(corpus, scored)
    assert prompts.texts == corpus.unlabelled
    assert set(prompts.draw(100, random.Random(0))) == {"0: drug adr; metformin\n"}
