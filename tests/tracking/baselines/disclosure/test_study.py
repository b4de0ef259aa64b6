"""The folds, and what a test dialogue's predictions may depend on."""

from random import Random

from tracking.baselines.disclosure import evaluation
from tracking.baselines.disclosure.features import read_examples
from tracking.baselines.disclosure.training import folds, predict


def test_each_dialogue_is_tested_once_by_a_fold_that_never_trained_on_it(put_stac):
    put_stac(23)
    examples = read_examples()
    parts, everything = folds(examples, seed=0), sorted(example.id for example in examples)
    assert len(parts) == 10
    assert sorted(example.id for _, test in parts for example in test) == everything
    for training, test in parts:
        assert sorted(example.id for example in training + test) == everything
    assert parts == folds(examples, seed=0) != folds(examples, seed=1)


def test_predicted_inputs_owe_nothing_to_the_test_dialogues_links_or_labels(put_stac):
    put_stac()
    example, *training = read_examples()
    bare = example._replace(chat=example.chat._replace(links=[], labels=[None] * len(example.texts)))
    told, untold = (predict(training, [test], Random(0))[example.id] for test in (example, bare))
    assert told.found_links == untold.found_links == example.chat.links
    assert told.on_found_links == untold.on_found_links
    assert told.on_true_links != untold.on_true_links


def test_retrieval():
    assert evaluation.retrieval({1, 2, 3, 4}, {1}) == [1, 0.25, 0.4]
    assert evaluation.retrieval({1}, set()) == [None, 0, 0]
