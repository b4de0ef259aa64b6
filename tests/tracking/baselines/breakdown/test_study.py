"""Folds, scores, tuning and resuming."""

import pytest

from tests.tracking.baselines.breakdown.chats import chat
from tracking.baselines.breakdown import data, evaluation, runs, training
from tracking.baselines.breakdown.data import example
from tracking.baselines.breakdown.runs import Recipe
from tracking.baselines.breakdown.training import Trainer
from tracking.errors import TrackingError

CORPUS = data.Corpus("own", [example(chat(number)) for number in range(50)])
SMALL = {"epochs": 3, "units": 4, "layers": 2, "batch": 16}


def train(folder, fixed=SMALL, trials=1, corpus=CORPUS, report=lambda _: None):
    Trainer(corpus, folder, None, report).train(Recipe(row="gru-acts", fixed=fixed), 0, trials)
    [[run]] = runs.saved(folder, "gru-acts")
    return run


def test_folds_are_stratified_and_test_each_dialogue_once():
    splits = [data.split(CORPUS, fold, 0) for fold in range(5)]
    assert sorted(e for split in splits for e in split.test) == sorted(CORPUS.examples)
    for split in splits:
        assert sorted(e for part in split for e in part) == sorted(CORPUS.examples)
        assert [(len(part), sum(data.labels(part))) for part in split] == [(32, 13), (8, 3), (10, 4)]
    limited = data.split(CORPUS, 0, 0, limit=20)
    assert (len(limited.training), len(limited.validation), limited.test) == (16, 4, splits[0].test)
    with pytest.raises(TrackingError, match="--limit 10 leaves fewer than 5"):
        data.split(CORPUS, 0, 0, limit=10)


def test_scores_by_hand():
    # Chats 0 and 1 break down. Ranked by probability: 0, 2, 1, 3, 4.
    scores = evaluation.score(CORPUS, {"0": 0.9, "1": 0.4, "2": 0.6, "3": 0.2, "4": 0.1})
    assert scores == pytest.approx((5 / 6, (1 + 2 / 3) / 2, 2 / 3, 1 / 3, 1 / 2, 1 / 2))
    assert evaluation.over_folds([[0.1], [0.2], [0.3]]) == ["0.200 (0.100)"]


def test_tuning_keeps_the_best_trial_and_never_looks_at_the_test_part(tmp_path):
    run = train(tmp_path / "tuned", trials=3)
    assert len({trial.settings["learning_rate"] for trial in run.trials}) == 3
    assert all(trial.settings.items() >= SMALL.items() for trial in run.trials)
    assert run.predictions == train(tmp_path / "best", run.best.settings).predictions

    test = data.split(CORPUS, 0, 0).test
    garbled = CORPUS._replace(
        examples=[e._replace(acts=("<end>",)) if e in test else e for e in CORPUS.examples]
    )
    blind = train(tmp_path / "blind", trials=3, corpus=garbled)
    assert [(t.settings, t.merit) for t in blind.trials] == [(t.settings, t.merit) for t in run.trials]


def test_training_stops_early_and_goes_back_to_its_best_epoch(tmp_path):
    wild = SMALL | {"learning_rate": 0.5, "patience": 2}
    run = train(tmp_path / "long", wild | {"epochs": 100})
    assert run.best.epochs < 100
    assert run.predictions == train(tmp_path / "short", wild | {"epochs": run.best.epochs - 2}).predictions


def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    unbroken, save, saves, news = train(tmp_path / "unbroken", trials=2), training.save_checkpoint, [], []

    def save_and_stop(*state):
        save(*state)
        saves.append(state)
        if len(saves) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "save_checkpoint", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", trials=2)
    [checkpoint] = (tmp_path / "broken").rglob("*.pt")
    whole = checkpoint.read_bytes()
    checkpoint.write_bytes(whole[:99])
    with pytest.raises(TrackingError, match=r"Cannot resume from .*fold0-trial2"):
        train(tmp_path / "broken", trials=2)

    checkpoint.write_bytes(whole)
    resumed = train(tmp_path / "broken", trials=2, report=news.append)
    assert news[0].endswith("trial 2: resuming after epoch 1")
    assert (len(saves), checkpoint.exists()) == (6, False)
    assert [trial.merit for trial in resumed.trials] == [trial.merit for trial in unbroken.trials]
    assert resumed.predictions == unbroken.predictions
