"""What `train agreement --baseline` and `evaluate agreement --baseline` do. Importing it needs no torch."""

from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from typing import Any

from tracking import settings
from tracking.baselines.agreement import evaluation, runs
from tracking.baselines.agreement.runs import FOLDS, Recipe, Run
from tracking.dialogue import Dialogue
from tracking.errors import TrackingError
from tracking.training.saving import saving

_PERCENTS = (10, 20, 30, 40, 50, 75, 100)
_MODELS = {"t5": "google-t5/t5-small", "single-turn": "google-t5/t5-base"}


def add_train_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the agreement paper's system").add_argument
    add("--baseline", choices=list(_MODELS), help="train this instead of the shipped reader")
    models = f"{_MODELS['t5']}; for single-turn, {_MODELS['single-turn']}"
    add("--model", metavar="NAME", help=f"a T5's name or folder (default: {models})")
    add("--objective", choices=["gen", "gen+clf"], help="default: gen")
    add("--multiwoz", action="store_true", help="pre-train on MultiWOZ first")
    folds = "all three; with --dialogues, one run that keeps no test part"
    add("--folds", type=int, nargs="+", choices=range(FOLDS), help=f"the folds to run (default: {folds})")
    percents = f"of the training dialogues (default: {' '.join(map(str, _PERCENTS))}; with --dialogues, 100)"
    add("--fractions", type=int, nargs="+", metavar="PERCENT", help=percents)
    add("--minutes", type=float, help="stop each run after this long (default: no limit)")


def add_evaluate_arguments(parser: ArgumentParser) -> None:
    about = "score the agreement paper's system: its rules, or the runs that `train` saved"
    parser.add_argument("--baseline", choices=["oracle", *_MODELS], help=about)


def train(options: dict[str, Any], report: Callable[[str], None]) -> str:
    if options["minutes"] is not None and not options["minutes"] > 0:
        raise TrackingError("--minutes must be above 0")
    recipes = _recipes(options)
    own = runs.own_dialogues(options["dialogues"]) if options["dialogues"] else None
    dialogues = own or runs.negochat()
    for recipe in recipes:
        runs.split(dialogues, recipe.fold)  # fails now, and not hours later
    folder = runs.runs_folder(options["output"] or settings.models_folder(), own)

    from tracking.baselines.agreement.training import Trainer

    trainer = Trainer(folder, options["epochs"], options["minutes"], report)
    with saving(folder):
        done = [trainer.train(recipe, dialogues) for recipe in recipes]
    return "\n".join(f"Saved {folder / run.recipe.name}: {_summary(run, dialogues)}." for run in done)


def evaluate(options: dict[str, Any], report: Callable[[str], None]) -> str:
    if options["dialogues"]:
        raise TrackingError(
            "--baseline scores GPT-Negochat only. To score T5 on your own dialogues, run "
            "`train agreement --baseline t5 --dialogues FILE --folds 0 1 2`."
        )
    task, dialogues, folder = options["baseline"], runs.negochat(), runs.runs_folder(settings.models_folder())
    results = [] if task == "oracle" else evaluation.saved_results(folder, task)
    if results:
        report(f"Scoring the runs in {folder}")
    elif task != "oracle":
        raise TrackingError(f"{folder} holds no such run. Run `train agreement --baseline {task}` first.")
    return evaluation.report(task, results, dialogues, folder)


def _recipes(options: dict[str, Any]) -> list[Recipe]:
    task, own = options["baseline"], options["dialogues"]
    for flag in ("dialogues", "objective", "multiwoz", "fractions"):
        if task == "single-turn" and options[flag]:
            raise TrackingError(f"--{flag} goes with --baseline t5, not with single-turn")
    folds = options["folds"] or ([None] if own else range(FOLDS))
    percents = options["fractions"] or ([100] if own or task == "single-turn" else _PERCENTS)
    if not all(1 <= percent <= 100 for percent in percents):
        raise TrackingError("--fractions takes percentages, from 1 to 100")
    given = {name: options[name] for name in ("objective", "multiwoz", "seed") if options[name]}
    return [
        Recipe(task=task, model=options["model"] or _MODELS[task], fold=fold, percent=percent, **given)
        for fold in dict.fromkeys(folds)
        for percent in dict.fromkeys(percents)
    ]


def _summary(run: Run, dialogues: Sequence[Dialogue]) -> str:
    progress = run.progress
    summary = f"{progress.steps} steps, {progress.cpu_minutes:.1f} CPU minutes ({progress.stopped_by})"
    if run.recipe.fold is None:
        return summary
    measures = "turns right {}" if run.acts else "joint accuracy {}, joint F1 {}"
    return f"{summary}; {measures.format(*evaluation.scores([run], dialogues))}"
