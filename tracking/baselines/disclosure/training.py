"""Cross-validates the paper's two classifiers, its rules and its baselines, by dialogue."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from pydantic import BaseModel
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tracking.baselines.disclosure import features, rules
from tracking.baselines.disclosure.features import REACH, Example
from tracking.baselines.storage import JsonFile
from tracking.corpora.stac import QUESTION_ANSWER, RESOURCES, Holds, Link
from tracking.errors import TrackingError

FOLDS = 10
_UNLINKED = ""


class Verdict(BaseModel):
    """One system's word on one turn."""

    reveals: bool
    holdings: list[Holds]
    """What the turn reveals if it does, whatever `reveals` says."""

    @property
    def output(self) -> list[Holds]:
        return self.holdings if self.reveals else []


class Predictions(BaseModel):
    found_links: list[Link]
    named_links: list[Link]
    """The truly linked pairs, each with a predicted kind."""
    on_true_links: list[Verdict]
    on_found_links: list[Verdict]
    baseline: list[Verdict]


class Run(JsonFile):
    seed: int
    corpus: str
    """A digest of the dialogues and labels."""
    dialogues: dict[str, Predictions]
    """Each dialogue's, from the fold that left it out."""


class LinkClassifier:
    """Learns every kind of discourse relation, and which pairs of turns have none."""

    def __init__(self, training: Sequence[Example]) -> None:
        linked = {(e.id, source, target): kind for e in training for kind, source, target in e.chat.links}
        pairs = [(example, *pair) for example in training for pair in _candidates(example)]
        kinds = [linked.get((example.id, source, target), _UNLINKED) for example, source, target in pairs]
        if len(set(kinds)) < 2:
            raise TrackingError("STAC's labelled games have too few discourse relations to learn from")
        self._model = _maxent([features.of_pair(*pair) for pair in pairs], kinds)

    def find(self, example: Example) -> list[Link]:
        """For each turn but the first, its likeliest link to an earlier one."""
        scored = sorted(self._score(example, _candidates(example)))
        return sorted({link.target: link for _, link in scored}.values(), key=lambda link: link.target)

    def name(self, example: Example) -> list[Link]:
        """The likeliest kind for each pair that is truly linked."""
        return [link for _, link in self._score(example, [(s, t) for _, s, t in example.chat.links])]

    def _score(self, example: Example, pairs: Sequence[tuple[int, int]]) -> list[tuple[float, Link]]:
        rows = self._model.predict_proba([features.of_pair(example, *p) for p in pairs]) if pairs else []
        kinds = self._model.classes_.tolist()
        return [
            max((p, Link(kind, *pair)) for kind, p in zip(kinds, row, strict=True) if kind != _UNLINKED)
            for pair, row in zip(pairs, rows, strict=True)
        ]


class RevealingClassifier:
    """Learns whether a turn reveals a resource. Unlabelled turns serve as context only."""

    def __init__(self, training: Sequence[Example], links_of: Callable[[Example], list[Link]]) -> None:
        turns, reveals = [], []
        for example in training:
            described = features.of_turns(example, links_of(example))
            turns += [described[at] for at, label in enumerate(example.chat.labels) if label is not None]
            reveals += [bool(label) for label in example.chat.labels if label is not None]
        if len(set(reveals)) < 2:
            raise TrackingError("Every fold needs STAC turns labelled as revealing, and as not revealing")
        self._model = _maxent(turns, reveals)

    def verdicts(self, example: Example, links: Sequence[Link]) -> list[Verdict]:
        # Of two questions that a turn answers, the later one stays.
        asked = {at: example.texts[source] for kind, source, at in sorted(links) if kind == QUESTION_ANSWER}
        return [
            Verdict(reveals=reveals, holdings=rules.revealed(example.texts[at], asked.get(at)))
            for at, reveals in enumerate(self._model.predict(features.of_turns(example, links)).tolist())
        ]


def cross_validate(examples: Sequence[Example], seed: int, report: Callable[[str], None]) -> Run:
    if len(examples) < FOLDS:
        raise TrackingError(f"STAC has {len(examples)} labelled dialogues, too few for {FOLDS} folds")
    random, dialogues = Random(seed), dict[str, Predictions]()
    for number, (training, test) in enumerate(folds(examples, seed), 1):
        report(f"Fold {number} of {FOLDS}: {len(training)} dialogues to train on, {len(test)} to test")
        dialogues |= predict(training, test, random)
    return Run(seed=seed, corpus=digest(examples), dialogues=dialogues)


def folds(examples: Sequence[Example], seed: int) -> list[tuple[list[Example], list[Example]]]:
    """Each fold's training and test dialogues."""
    order = Random(seed).sample(examples, len(examples))
    return [([e for at, e in enumerate(order) if at % FOLDS != n], order[n::FOLDS]) for n in range(FOLDS)]


def digest(examples: Sequence[Example]) -> str:
    content = [(example.id, example.texts, example.chat.links, example.chat.labels) for example in examples]
    return hashlib.sha256(repr(content).encode()).hexdigest()[:12]


def predict(training: Sequence[Example], test: Sequence[Example], random: Random) -> dict[str, Predictions]:
    """Everything is learnt from `training` alone."""
    linker = LinkClassifier(training)
    on_true = RevealingClassifier(training, lambda example: example.chat.links)
    on_found = RevealingClassifier(training, linker.find)
    labelled = (holds for example in training for label in example.chat.labels for holds in label or [])
    [((low, high), _)] = Counter((holds["low"], holds["high"]) for holds in labelled).most_common(1)

    def guess(text: str) -> Verdict:
        """The paper's baselines: naming any resource reveals a random one, in the commonest interval."""
        holds = Holds(issue=random.choice(RESOURCES), kind="holds", low=low, high=high)
        return Verdict(reveals=any(word in RESOURCES for word in rules.split(text)), holdings=[holds])

    return {
        example.id: Predictions(
            found_links=(found := linker.find(example)),
            named_links=linker.name(example),
            on_true_links=on_true.verdicts(example, example.chat.links),
            on_found_links=on_found.verdicts(example, found),
            baseline=list(map(guess, example.texts)),
        )
        for example in test
    }


def _maxent(examples: Sequence[list[str]], classes: Sequence[object]) -> Any:
    """A maximum-entropy classifier, fitted by L-BFGS under a Gaussian prior of variance 1."""
    model = make_pipeline(CountVectorizer(analyzer=list, binary=True), LogisticRegression(max_iter=500))
    return model.fit(examples, classes)


def _candidates(example: Example) -> list[tuple[int, int]]:
    targets = range(len(example.texts))
    return [(source, target) for target in targets for source in range(max(0, target - REACH), target)]
