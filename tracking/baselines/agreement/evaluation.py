"""Scores the paper's Oracle-Tracker and the saved runs, for the tables that `evaluate` prints."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import eq
from pathlib import Path
from typing import Any

import numpy as np

from tracking.baselines.agreement.prompts import Agreed, single_turn
from tracking.baselines.agreement.runs import FOLDS, RUN_FILE, Recipe, Run, in_folds
from tracking.corpora import gpt_negochat
from tracking.corpora.gpt_negochat import Act
from tracking.dialogue import Dialogue
from tracking.errors import TrackingError
from tracking.markdown import markdown_table
from tracking.tracker import Tracker
from tracking.training.data import part_of
from tracking.training.scores import Interval, resampled_sums

_ORACLE, _EMPTY, _LIVE = "Oracle-Tracker", "Always empty", "Live tracker"
_PAPER = {
    _ORACLE: "0.50 / 0.85",
    "t5-small, GEN": "0.32 / 0.66",
    "t5-small, GEN, MultiWOZ": "0.50 / 0.81",
    "t5-small, GEN+CLF, MultiWOZ": "0.53 / 0.80",
    "t5-base, GEN": "0.47 / 0.79",
    "t5-base, GEN, MultiWOZ": "0.56 / 0.84",
    "t5-base, GEN+CLF, MultiWOZ": "0.54 / 0.86",
}
_HEADINGS = ("System", "Joint accuracy", "Joint F1", "Paper")
_ACT_HEADINGS = ("System", "Turns with all acts and values right", "Paper (t5-base)")
_COST_HEADINGS = ("Steps", "CPU minutes", "Stopped by")
_INTERVALS = "In brackets are 95% bootstrap intervals over dialogues."
_NOTE = f"""Both scores are means over turns. {_INTERVALS}
Paper gives its joint accuracy / joint F1, on its own labels. These states are model-labelled.
The live tracker is the shipped one, unless you have retrained it or set DEALTABLE_T5."""


def oracle(dialogue: Dialogue, acts: Sequence[Sequence[Act]]) -> Iterator[Agreed]:
    """The paper's Algorithm 1, which reads the corpus's own dialogue acts.

    An acceptance takes all of the partner's open offers, and a rejection clears both sides'.
    """
    offers: dict[str, Agreed] = {}
    agreed: Agreed = {}
    for turn, turn_acts in zip(dialogue.turns, acts, strict=True):
        for kind, issue, value in turn_acts:
            if kind == "accept":
                for partner in [role for role in offers if role != turn.speaker]:
                    agreed = agreed | offers.pop(partner)
            elif kind == "reject":
                offers.clear()
            elif kind == "offer" and issue is not None and value is not None:
                offers.setdefault(turn.speaker, {})[issue] = value
        yield agreed


def joint_scores(dialogues: Sequence[Dialogue], states: Sequence[Iterable[Agreed]]) -> list[Interval]:
    """The paper's joint accuracy and joint F1. `states` has each dialogue's state after each turn."""
    labels = ([turn.agreed or {} for turn in dialogue.turns] for dialogue in dialogues)
    pairs = [list(zip(*own, strict=True)) for own in zip(labels, states, strict=True)]
    return [mean_over_turns([[mark(*pair) for pair in own] for own in pairs]) for mark in (eq, _turn_f1)]


def _turn_f1(label: Agreed, state: Agreed) -> float:
    """Over one turn's (issue, value) pairs. An empty state that is read as empty scores 1."""
    total = len(label) + len(state)
    return 2 * len(label.items() & state.items()) / total if total else 1.0


def mean_over_turns(dialogues: Sequence[Sequence[float]]) -> Interval:
    """The mean over all turns, and its 95% interval from resampling whole dialogues."""
    counts = np.array([(sum(turns), len(turns)) for turns in dialogues])
    low, high = np.percentile([marks / turns for marks, turns in resampled_sums(counts)], [2.5, 97.5])
    marks, turns = counts.sum(0)
    return Interval(float(marks / turns), float(low), float(high))


def same_acts(answer: str, expected: str) -> bool:
    """Every act, issue and value must match, in any order."""
    return set(answer.replace(" ", "").split(";")) == set(expected.replace(" ", "").split(";"))


def scores(runs: Sequence[Run], dialogues: Sequence[Dialogue]) -> list[Interval]:
    """Of one recipe's runs: the joint scores, or for single-turn the share of turns that are right."""
    test = in_folds(dialogues, [run.recipe.fold for run in runs])
    read: dict[str, Any] = {key: turns for run in runs for key, turns in (run.states or run.acts).items()}
    if {key: len(turns) for key, turns in read.items()} != {str(d.id): len(d.turns) for d in test}:
        raise TrackingError(
            f"The run {runs[0].recipe.name} was tested on other dialogues than the corpus now holds. "
            "Delete its folder and train it again."
        )
    if runs[0].states:
        return joint_scores(test, [read[str(dialogue.id)] for dialogue in test])
    acts = gpt_negochat.read_acts()
    marks = (map(same_acts, read[str(d.id)], (e.answer for e in single_turn([d], acts))) for d in test)
    return [mean_over_turns(list(map(list, marks)))]


def saved_results(folder: Path, task: str) -> list[list[Run]]:
    """For each recipe, its runs on the folds. Their test dialogues are scored together."""
    groups = defaultdict[Recipe, list[Run]](list)
    for run in map(Run.load, sorted(folder.glob(f"*/{RUN_FILE}"))):
        if run.recipe.task == task and run.recipe.fold is not None:
            groups[run.recipe.model_copy(update={"fold": None})].append(run)
    return [groups[recipe] for recipe in sorted(groups, key=lambda r: (-r.percent, _system(r)))]


def report(task: str, results: list[list[Run]], dialogues: Sequence[Dialogue], plots: Path) -> str:
    """A table for each set of folds that has results. The oracle needs none, and is scored on every fold."""
    by_folds = defaultdict[tuple[int, ...], list[list[Run]]](list)
    for runs in results:
        by_folds[tuple(run.recipe.fold or 0 for run in runs)].append(runs)
    blocks = []
    for folds in sorted(by_folds) or [*((fold,) for fold in range(FOLDS)), tuple(range(FOLDS))]:
        test, part = in_folds(dialogues, folds), f"fold{'s' * (len(folds) > 1)} {', '.join(map(str, folds))}"
        if task == "single-turn":
            rows = [[_system(r[0].recipe), *scores(r, test), "0.74", *_cost(r)] for r in by_folds[folds]]
            blocks.append(_block(part, test, _ACT_HEADINGS + _COST_HEADINGS, rows))
        elif test:
            plot = plots / f"sample-efficiency-fold{''.join(map(str, folds))}.png"
            blocks += _trackers(part, test, by_folds[folds], plot)
    if task == "single-turn":
        return "\n\n".join([*blocks, _INTERVALS])

    tracker = Tracker()
    if test := [dialogue for dialogue in dialogues if part_of(dialogue) == "held out"]:
        live = joint_scores(test, [[reading.agreed for reading in own] for own in tracker.read(test)])
        rows = [[name, *joint] for name, joint in (_untrained(test) | {_LIVE: live}).items()]
        blocks.append(_block("held out from the live tracker", test, _HEADINGS[:3], rows))
    pretraining = "After a + comes the MultiWOZ pre-training, which runs share.\n" if results else ""
    return "\n\n".join([*blocks, f"{pretraining}{_NOTE}\nTracker: {tracker.version}"])


def _trackers(part: str, test: Sequence[Dialogue], results: list[list[Run]], plot: Path) -> Iterator[str]:
    """The table of T5's results beside the untrained systems, and the plot of any learning curves."""
    rows, curves, untrained = [], defaultdict[str, dict[int, Interval]](dict), _untrained(test)
    for runs in results:
        system, percent = _system(runs[0].recipe), runs[0].recipe.percent
        curves[system][percent], f1 = scores(runs, test)
        name = system if percent == 100 else f"{system}, {percent}% of the data"
        rows.append([name, curves[system][percent], f1, _PAPER.get(name, ""), *_cost(runs)])
    rows += [[name, *joint, _PAPER.get(name, "")] for name, joint in untrained.items()]
    yield _block(part, test, _HEADINGS + _COST_HEADINGS if results else _HEADINGS, rows)
    if longer := {system: curve for system, curve in curves.items() if len(curve) > 1}:
        yield _plot(longer, untrained, plot)


def _untrained(test: Sequence[Dialogue]) -> dict[str, list[Interval]]:
    """The joint scores of the systems that need no training here."""
    acts = gpt_negochat.read_acts()
    return {
        _ORACLE: joint_scores(test, [oracle(dialogue, acts[str(dialogue.id)]) for dialogue in test]),
        _EMPTY: joint_scores(test, [[{} for _ in dialogue.turns] for dialogue in test]),
    }


def _system(recipe: Recipe) -> str:
    parts = [Path(recipe.model).name, *[recipe.objective.upper()] * (recipe.task == "t5")]
    return ", ".join(parts + ["MultiWOZ"] * recipe.multiwoz + [f"seed {recipe.seed}"] * (recipe.seed != 0))


def _cost(runs: Sequence[Run]) -> list[str]:
    steps = str(sum(run.progress.steps for run in runs))
    minutes = f"{sum(run.progress.cpu_minutes for run in runs):.0f}"
    if pretraining := runs[0].pretraining:
        steps, minutes = f"{steps} + {pretraining.steps}", f"{minutes} + {pretraining.cpu_minutes:.0f}"
    return [steps, minutes, ", ".join(sorted({str(run.progress.stopped_by) for run in runs}))]


def _plot(curves: Mapping[str, dict[int, Interval]], others: Mapping[str, list[Interval]], path: Path) -> str:
    """Joint accuracy against the percentage of the training data, as in the paper's Figure 2."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        return "No plot: it needs matplotlib. Install Dealtable with its `train` extra."
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for system, curve in curves.items():
        means, lows, highs = zip(*curve.values(), strict=True)
        (line,) = axes.plot(list(curve), means, marker="o", label=system)
        axes.fill_between(list(curve), lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)
    for name, style in ((_ORACLE, "--"), (_EMPTY, ":")):
        axes.axhline(others[name][0].value, color="dimgray", linestyle=style, linewidth=1, label=name)
    axes.set(xlabel="Training dialogues used (%)", ylabel="Joint accuracy", xlim=(0, 103), ylim=(0, 1))
    axes.legend(loc="upper left", frameon=False, fontsize="small")
    try:
        figure.savefig(path, dpi=100)
    except OSError as error:
        return f"No plot: cannot write {path} ({error.strerror})."
    return f"Plot: {path}"


def _block(part: str, test: Sequence[Dialogue], headings: Sequence[str], rows: Iterable[Any]) -> str:
    table = markdown_table(headings, (list(map(str, row)) for row in rows))
    return f"GPT-Negochat, {part}: {len(test)} dialogues, {sum(len(d.turns) for d in test)} turns\n\n{table}"
