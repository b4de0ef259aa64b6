"""The tables that `evaluate agreement --baseline` prints."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tracking.baselines.agreement import metrics, oracle, plot
from tracking.baselines.agreement.data import FOLDS
from tracking.baselines.agreement.results import Result, in_folds
from tracking.corpora import gpt_negochat
from tracking.dialogue import Dialogue
from tracking.markdown import markdown_table
from tracking.tracker import Tracker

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
_COST_HEADINGS = ("Steps", "CPU minutes", "Stopped by")
_INTERVALS = "In brackets are 95% bootstrap intervals over dialogues."


def oracle_report(dialogues: Sequence[Dialogue]) -> str:
    references, note = _references(dialogues)
    choices = [*((fold,) for fold in range(FOLDS)), tuple(range(FOLDS))]
    blocks = [
        _block(folds, test, _HEADINGS, _reference_rows(folds, test, references))
        for folds in choices
        if (test := in_folds(dialogues, folds))
    ]
    return "\n\n".join([*blocks, note])


def t5_report(results: Sequence[Result], dialogues: Sequence[Dialogue], plots: Path) -> str:
    references, note = _references(in_folds(dialogues, [fold for r in results for fold in r.folds]))
    blocks = []
    for folds in sorted({result.folds for result in results}):
        test = in_folds(dialogues, folds)
        alike = [result for result in results if result.folds == folds]
        rows = [*(_t5_row(result, test) for result in alike), *_reference_rows(folds, test, references)]
        blocks.append(_block(folds, test, _HEADINGS + _COST_HEADINGS, rows))
        if plot.curves(alike):
            path = plots / f"sample-efficiency-fold{''.join(map(str, folds))}.png"
            blocks.append(_plot(alike, test, references, path))
    return "\n\n".join([*blocks, f"After a + comes the MultiWOZ pre-training, which runs share.\n{note}"])


def single_turn_report(results: Sequence[Result], dialogues: Sequence[Dialogue]) -> str:
    acts = gpt_negochat.read_acts()
    headings = ("System", "Turns with all acts and values right", "Paper (t5-base)", *_COST_HEADINGS)
    blocks = []
    for folds in sorted({result.folds for result in results}):
        rows = [
            [result.system, str(result.act_accuracy(dialogues, acts)), "0.74", *_cost(result)]
            for result in results
            if result.folds == folds
        ]
        blocks.append(_block(folds, in_folds(dialogues, folds), headings, rows))
    return "\n\n".join([*blocks, _INTERVALS])


def _references(dialogues: Sequence[Dialogue]) -> tuple[dict[str, metrics.States], str]:
    """What the systems that need no training here read, and the note under their table."""
    acts = gpt_negochat.read_acts()
    tracker = Tracker()
    references: dict[str, metrics.States] = {
        _ORACLE: {str(d.id): oracle.track(d, acts[str(d.id)]) for d in dialogues},
        _EMPTY: {str(d.id): [{} for _ in d.turns] for d in dialogues},
        _LIVE: {
            str(dialogue.id): [reading.agreed for reading in readings]
            for dialogue, readings in zip(dialogues, tracker.read(dialogues), strict=True)
        },
    }
    note = (
        f"Both scores are means over turns. {_INTERVALS}\n"
        "Paper gives its joint accuracy / joint F1, on its own labels. These states are model-labelled.\n"
        "The live tracker is the shipped one, unless you have retrained it or set DEALTABLE_T5.\n"
        f"It is scored on fold 0 alone, since it was trained on the others.\nTracker: {tracker.version}"
    )
    return references, note


def _reference_rows(
    folds: tuple[int, ...], test: Sequence[Dialogue], references: dict[str, metrics.States]
) -> list[list[str]]:
    return [
        [name, *map(str, metrics.score(test, states)), _PAPER.get(name, "")]
        for name, states in references.items()
        if name != _LIVE or folds == (0,)
    ]


def _t5_row(result: Result, test: Sequence[Dialogue]) -> list[str]:
    percent = result.recipe.percent
    name = result.system if percent == 100 else f"{result.system}, {percent}% of the data"
    return [name, *map(str, result.score(test)), _PAPER.get(name, ""), *_cost(result)]


def _cost(result: Result) -> list[str]:
    steps = str(sum(run.progress.steps for run in result.runs))
    minutes = f"{sum(run.progress.cpu_minutes for run in result.runs):.0f}"
    if pretraining := result.runs[0].pretraining:
        steps, minutes = f"{steps} + {pretraining.steps}", f"{minutes} + {pretraining.cpu_minutes:.0f}"
    return [steps, minutes, ", ".join(sorted({str(run.progress.stopped_by) for run in result.runs}))]


def _plot(
    results: Sequence[Result], test: Sequence[Dialogue], references: dict[str, metrics.States], path: Path
) -> str:
    levels = {name: metrics.score(test, references[name]).joint_accuracy.value for name in (_ORACLE, _EMPTY)}
    try:
        plot.draw(results, test, levels, path)
    except ImportError:
        return "No plot: it needs matplotlib. Install Dealtable with its `train` extra."
    except OSError as error:
        return f"No plot: cannot write {path} ({error.strerror})."
    return f"Plot: {path}"


def _block(
    folds: Sequence[int], test: Sequence[Dialogue], headings: Sequence[str], rows: Iterable[Sequence[str]]
) -> str:
    part = f"fold {folds[0]}" if len(folds) == 1 else f"folds {', '.join(map(str, folds))}"
    turns = sum(len(dialogue.turns) for dialogue in test)
    return f"GPT-Negochat, {part}: {len(test)} dialogues, {turns} turns\n\n{markdown_table(headings, rows)}"
