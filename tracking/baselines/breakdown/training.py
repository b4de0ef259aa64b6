"""Runs a row on a fold: trials that are judged on the validation part, and a test of the best."""

import copy
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path
from random import Random

import optuna
import torch
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss
from sklearn.pipeline import make_pipeline
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import BatchSampler

from tracking.baselines.breakdown import data, networks, runs
from tracking.baselines.breakdown.data import Corpus, Example, Split, labels
from tracking.baselines.breakdown.networks import Bert, Gru
from tracking.baselines.breakdown.runs import ROWS, Recipe, Row, Run, Settings, Trial, starting_point
from tracking.baselines.storage import load_checkpoint, save_checkpoint
from tracking.settings import device

Examples = Sequence[Example]
Predict = Callable[[Examples], list[float]]
"""Gives each dialogue its probability of a breakdown."""

_BATCHES_SORTED_TOGETHER = 10
_QUIET_SECONDS = 30
_LONGEST_NGRAMS = (1, 2, 3)
_DROPOUTS = FloatDistribution(0, 0.99)
"""The paper's range is open at 1."""
_SEARCH_SPACES = {
    "gru": {
        "learning_rate": FloatDistribution(1e-5, 1e-2, log=True),
        "layers": IntDistribution(1, 4),
        "units": IntDistribution(64, 256),
        "bidirectional": CategoricalDistribution([False, True]),
        "recurrent_dropout": _DROPOUTS,
        "dropout": _DROPOUTS,
    },
    "bert": {
        "learning_rate": FloatDistribution(1e-6, 1e-3, log=True),
        "dense_learning_rate": FloatDistribution(1e-5, 1e-2, log=True),
        "schedule": CategoricalDistribution(["cosine", "constant", "linear"]),
        "warmup": IntDistribution(1, 120),
        "dropout": _DROPOUTS,
    },
}
"""The paper's section 6.3, and its Tables 8 and 9."""


@dataclass
class Trainer:
    corpus: Corpus
    folder: Path
    glove: Path | None
    report: Callable[[str], None]

    def train(self, recipe: Recipe, fold: int, trials: int) -> Run:
        """Goes on from whatever is saved."""
        path = self.folder / recipe.name / f"fold{fold}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        run = Run.load(path) if path.exists() else Run(recipe=recipe, fold=fold)
        split = data.split(self.corpus, fold, recipe.seed, recipe.limit)
        while (settings := next_settings(run, self.corpus.name, trials)) is not None:
            checkpoint = path.with_name(f"fold{fold}-trial{len(run.trials) + 1}.pt")
            trial, predict = self._trial(run, settings, split, checkpoint)
            if not run.trials or trial.merit > run.best.merit:
                _test(run, predict, split.test)
            self._say(run, f"validation F1 {trial.f1:.3f}, {trial.cpu_seconds:.0f} CPU seconds")
            run.trials.append(trial)
            run.save(path)
            checkpoint.unlink(missing_ok=True)
        return run

    def _trial(self, run: Run, settings: Settings, split: Split, checkpoint: Path) -> tuple[Trial, Predict]:
        row, seed = ROWS[run.recipe.row], f"{run.recipe.seed} {run.fold}"
        if isinstance(settings, runs.GruSettings | runs.BertSettings):
            vectors = self._word_vectors if row.family == "gru" and not row.on_acts else networks.one_hot()
            torch.manual_seed(Random(seed).getrandbits(32))
            if isinstance(settings, runs.GruSettings):
                network: Gru | Bert = Gru(row, vectors, settings)
            else:
                network = Bert(str(run.recipe.source), settings)
            fitting = Fitting(network.to(device()), settings, seed, partial(self._say, run))
            epochs, seconds = fitting.run(split, checkpoint)
            predict, said = fitting.predict, fitting.predict(split.validation)
        else:
            started = time.process_time()
            said = _learn(row, settings, seed, split.training, split.validation)
            epochs, seconds = None, time.process_time() - started
            # With no early stopping to serve, the validation part is learned from too before the test.
            predict = partial(_learn, row, settings, seed, split.training + split.validation)
        truth, values = labels(split.validation), settings.model_dump()
        f1, loss = f1_score(truth, [p > runs.THRESHOLD for p in said], zero_division=0), log_loss(truth, said)
        return Trial(settings=values, f1=f1, loss=loss, epochs=epochs, cpu_seconds=seconds), predict

    @cached_property
    def _word_vectors(self) -> dict[str, Tensor]:
        words = {word for example in self.corpus.examples for word in example.words}
        if self.glove is None:
            return networks.from_encoder(words, device())
        found = networks.from_glove(self.glove, words)
        self.report(f"{self.glove.name} has {len(found) - 2} of the {len(words) - 2} words")
        return found

    def _say(self, run: Run, news: str) -> None:
        trial = len(run.trials) + 1
        self.report(f"{self.corpus.title}, {run.recipe.row}, fold {run.fold}, trial {trial}: {news}")


def next_settings(run: Run, corpus: str, trials: int) -> Settings | None:
    """The next trial's, from the earlier trials' validation scores alone, or None when the run is done.

    Logistic regression always tries its three n-gram ranges.
    """
    row, fixed, done = run.recipe.row, run.recipe.fixed, len(run.trials)
    family = ROWS[row].family
    if not done:
        return starting_point(row, corpus, fixed)
    if family == "linear" and not fixed and done < len(_LONGEST_NGRAMS):
        return starting_point(row, corpus, {"longest_ngram": _LONGEST_NGRAMS[done]})
    if family in ("linear", "random") or done >= trials:
        return None

    # The study is rebuilt from the saved trials, so a resumed search goes on as an unbroken one does.
    space = {name: values for name, values in _SEARCH_SPACES[family].items() if name not in fixed}
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=hash((run.recipe.seed, run.fold, done)) % 2**32)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for trial in run.trials:
        tried = {name: trial.settings[name] for name in space}
        study.add_trial(optuna.trial.create_trial(params=tried, distributions=space, value=trial.f1))
    return starting_point(row, corpus, study.ask(space).params | fixed)


@dataclass
class Fitting:
    """The networks' loop: Adam, early stopping on the validation loss, and a checkpoint each epoch."""

    network: Gru | Bert
    settings: runs.NetworkSettings
    seed: str
    report: Callable[[str], None]

    def __post_init__(self) -> None:
        groups = [{"params": list(part.parameters())} for part in self.network.learning_rates(0, 1)]
        self._optimizer = torch.optim.Adam(groups, fused=True)
        self._reported_at = time.monotonic()

    def run(self, split: Split, checkpoint: Path) -> tuple[int, float]:
        """Resumes from any checkpoint, and keeps the best weights. Returns the epochs and CPU seconds."""
        network, losses, best, seconds = self.network, list[float](), dict[str, Tensor](), 0.0
        if checkpoint.exists():
            losses, best, seconds = load_checkpoint(checkpoint, network, self._optimizer)
            self.report(f"resuming after epoch {len(losses)}")
        encoded = [network.encode(example) for example in split.training]
        for epoch in range(len(losses), self.settings.epochs):
            if losses and epoch - losses.index(min(losses)) > self.settings.patience:
                break
            started = time.process_time()
            self._epoch(epoch, encoded, labels(split.training))
            losses.append(float(log_loss(labels(split.validation), self.predict(split.validation))))
            if losses.index(min(losses)) == epoch:
                best = copy.deepcopy(network.state_dict())
            seconds += time.process_time() - started
            save_checkpoint(checkpoint, network, self._optimizer, (losses, best, seconds))
        network.load_state_dict(best)
        return len(losses), seconds

    @torch.no_grad()
    def predict(self, examples: Examples) -> list[float]:
        self.network.eval()
        encoded = [self.network.encode(example) for example in examples]
        probabilities = torch.empty(len(encoded))
        for batch in _like_lengths(range(len(encoded)), encoded, self.settings.batch):
            probabilities[batch] = self._logits([encoded[n] for n in batch]).sigmoid().cpu()
        # A trial that diverges must lose, and not end the search.
        return probabilities.nan_to_num(0.5).tolist()

    def _epoch(self, epoch: int, encoded: list[list[int]], breakdowns: list[bool]) -> None:
        # Seeded by the epoch, so a resumed run draws what an unbroken one does.
        random = Random(f"{self.seed} {epoch}")
        torch.manual_seed(random.getrandbits(32))
        order, size = random.sample(range(len(encoded)), len(encoded)), self.settings.batch
        pools = BatchSampler(order, size * _BATCHES_SORTED_TOGETHER, drop_last=False)
        batches = [batch for pool in pools for batch in _like_lengths(pool, encoded, size)]
        random.shuffle(batches)

        self.network.train()
        accumulation = self.settings.accumulation
        steps = math.ceil(len(batches) / accumulation)
        for step in range(steps):
            rates = self.network.learning_rates(epoch * steps + step, self.settings.epochs * steps)
            for group, rate in zip(self._optimizer.param_groups, rates.values(), strict=True):
                group["lr"] = rate
            together = batches[step * accumulation : (step + 1) * accumulation]
            for batch in together:
                logits = self._logits([encoded[n] for n in batch])
                wanted = logits.new_tensor([breakdowns[n] for n in batch])
                loss = binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
                torch.autograd.backward(loss / sum(map(len, together)))
            self._optimizer.step()
            self._optimizer.zero_grad()
            if time.monotonic() - self._reported_at > _QUIET_SECONDS:
                self._reported_at = time.monotonic()
                self.report(f"epoch {epoch + 1}, step {step + 1} of {steps}")

    def _logits(self, rows: list[list[int]]) -> Tensor:
        tokens = pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        mask = torch.arange(tokens.shape[1]) < torch.tensor([[len(row)] for row in rows])
        place = next(self.network.parameters()).device
        logits: Tensor = self.network(tokens.to(place), mask.to(place))
        return logits


def _like_lengths(places: Sequence[int], encoded: list[list[int]], size: int) -> list[list[int]]:
    """Batches in which little work goes on padding."""
    return list(BatchSampler(sorted(places, key=lambda n: len(encoded[n])), size, drop_last=False))


def _learn(row: Row, settings: Settings, seed: str, training: Examples, others: Examples) -> list[float]:
    """Learns from `training` and predicts `others`, by logistic regression on n-grams or at random."""
    if not isinstance(settings, runs.LinearSettings):
        random = Random(seed)  # It calls a breakdown as often as `training` has one.
        return [float(random.choice(training).breakdown) for _ in others]
    tokens, ngrams = attrgetter("acts" if row.on_acts else "words"), (1, settings.longest_ngram)
    bag = TfidfVectorizer(preprocessor=tokens, tokenizer=list, token_pattern=None, ngram_range=ngrams)
    model = make_pipeline(bag, LogisticRegression(class_weight="balanced", max_iter=1000))
    return list(map(float, model.fit(training, labels(training)).predict_proba(others)[:, 1]))


def _test(run: Run, predict: Predict, test: Examples) -> None:
    """Gives the run its predictions, and the ablated row those with each tag replaced."""
    ids = [example.id for example in test]
    run.predictions = dict(zip(ids, predict(test), strict=True))
    if run.recipe.row == runs.ABLATED_ROW:
        for name, (old, new) in (runs.HIDDEN | runs.SWAPPED).items():
            changed = [e._replace(acts=tuple(new if tag == old else tag for tag in e.acts)) for e in test]
            run.ablations[name] = dict(zip(ids, predict(changed), strict=True))
