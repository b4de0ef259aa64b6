"""What `train agreement --baseline` and `evaluate agreement --baseline` do. Importing it needs no torch."""

from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tracking import settings
from tracking.baselines.agreement import data, tables
from tracking.baselines.agreement.results import Result, gather
from tracking.baselines.agreement.runs import Limits, Recipe, Run, runs_folder, saved_runs
from tracking.corpora import gpt_negochat
from tracking.dialogue import Dialogue
from tracking.errors import TrackingError

_PERCENTS = (10, 20, 30, 40, 50, 75, 100)
_MODELS = {"t5": "google-t5/t5-small", "single-turn": "google-t5/t5-base"}


def add_train_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the agreement paper's system")
    group.add_argument("--baseline", choices=list(_MODELS), help="train this instead of the shipped reader")
    group.add_argument(
        "--model",
        metavar="NAME",
        help=f"a T5's name or folder (default: {_MODELS['t5']}; for single-turn, {_MODELS['single-turn']})",
    )
    group.add_argument("--objective", choices=["gen", "gen+clf"], help="default: gen")
    group.add_argument("--multiwoz", action="store_true", help="pre-train on MultiWOZ first")
    group.add_argument(
        "--folds",
        type=int,
        nargs="+",
        choices=range(data.FOLDS),
        help="the folds to run (default: all three; with --dialogues, one run that keeps no test part)",
    )
    group.add_argument(
        "--fractions",
        type=int,
        nargs="+",
        metavar="PERCENT",
        help=f"of the training dialogues (default: {' '.join(map(str, _PERCENTS))}; with --dialogues, 100)",
    )
    group.add_argument("--minutes", type=float, help="stop each run after this long (default: no limit)")


def add_evaluate_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--baseline",
        choices=["oracle", *_MODELS],
        help="score the agreement paper's system: its rules, or the runs that `train` saved",
    )


def train(options: dict[str, Any], report: Callable[[str], None]) -> str:
    limits = _limits(options)
    recipes = _recipes(options)
    own = data.own(options["dialogues"]) if options.get("dialogues") else None
    dialogues = own or data.negochat()
    for recipe in recipes:
        data.split(dialogues, recipe.fold)  # fails now, and not hours later
    folder = runs_folder(Path(options.get("output") or settings.models_folder()), own)

    from tracking.baselines.agreement.training import Trainer

    trainer = Trainer(folder, limits, report)
    try:
        runs = [trainer.train(recipe, dialogues) for recipe in recipes]
    except OSError as error:
        raise TrackingError(f"Cannot save under {folder}: {error}. Make room, or give --output.") from error
    return "\n".join(f"Saved {folder / run.recipe.name}: {_summary(run, dialogues)}." for run in runs)


def evaluate(options: dict[str, Any], report: Callable[[str], None]) -> str:
    baseline = options["baseline"]
    if options.get("dialogues"):
        raise TrackingError(
            "--baseline scores GPT-Negochat only. To score T5 on your own dialogues, run "
            "`train agreement --baseline t5 --dialogues FILE --folds 0 1 2`."
        )
    dialogues = data.negochat()
    if baseline == "oracle":
        return tables.oracle_report(dialogues)
    folder = runs_folder(settings.models_folder())
    results = gather(saved_runs(folder), baseline)
    if not results:
        raise TrackingError(f"{folder} holds no such run. Run `train agreement --baseline {baseline}` first.")
    report(f"Scoring the runs in {folder}")
    if baseline == "single-turn":
        return tables.single_turn_report(results, dialogues)
    return tables.t5_report(results, dialogues, folder)


def _limits(options: dict[str, Any]) -> Limits:
    limits = Limits(options.get("epochs"), options.get("minutes"))
    if limits.epochs is not None and limits.epochs < 1:
        raise TrackingError("--epochs must be 1 or more")
    if limits.minutes is not None and not limits.minutes > 0:
        raise TrackingError("--minutes must be above 0")
    return limits


def _recipes(options: dict[str, Any]) -> list[Recipe]:
    task, own = options["baseline"], options.get("dialogues")
    if task == "single-turn":
        for flag in ("dialogues", "objective", "multiwoz", "fractions"):
            if options.get(flag):
                raise TrackingError(f"--{flag} goes with --baseline t5, not with single-turn")
    folds = options.get("folds") or ([None] if own else range(data.FOLDS))
    percents = options.get("fractions") or ([100] if own or task == "single-turn" else _PERCENTS)
    if not all(1 <= percent <= 100 for percent in percents):
        raise TrackingError("--fractions takes percentages, from 1 to 100")
    seed = options.get("seed") or 0
    if not 0 <= seed < 2**32:
        raise TrackingError(f"--seed must be from 0 to {2**32 - 1}")
    return [
        Recipe(
            task=task,
            model=options.get("model") or _MODELS[task],
            objective=options.get("objective") or "gen",
            multiwoz=bool(options.get("multiwoz")),
            fold=fold,
            percent=percent,
            seed=seed,
        )
        for fold in dict.fromkeys(folds)
        for percent in dict.fromkeys(percents)
    ]


def _summary(run: Run, dialogues: Sequence[Dialogue]) -> str:
    progress = run.progress
    summary = f"{progress.steps} steps, {progress.cpu_minutes:.1f} CPU minutes ({progress.stopped_by})"
    if run.acts:
        return f"{summary}; turns right {Result([run]).act_accuracy(dialogues, gpt_negochat.read_acts())}"
    if run.states:
        score = Result([run]).score(dialogues)
        return f"{summary}; joint accuracy {score.joint_accuracy}, joint F1 {score.joint_f1}"
    return summary
