"""What `train disclosure --baseline` and `evaluate disclosure --baseline` do. Importing it needs no extra."""

from argparse import ArgumentParser, _ArgumentGroup
from collections.abc import Callable
from typing import Any

from tracking import settings
from tracking.baselines.disclosure import data, runs, tables
from tracking.errors import TrackingError
from tracking.extras import scikit_learn
from tracking.files import blame
from tracking.training.saving import saving

_UNUSED = {
    "dialogues": "it needs STAC's discourse links",
    "epochs": "its classifiers are fitted to convergence",
}


def add_train_arguments(parser: ArgumentParser) -> None:
    _add_arguments(parser, "cross-validate it on STAC instead of training the shipped model")


def add_evaluate_arguments(parser: ArgumentParser) -> None:
    group = _add_arguments(parser, "tabulate the run that `train` saved")
    group.add_argument("--misclassified", action="store_true", help="list the turns that it gets wrong")


def _add_arguments(parser: ArgumentParser, purpose: str) -> _ArgumentGroup:
    group = parser.add_argument_group("the disclosure paper's system")
    group.add_argument("--baseline", nargs="?", choices=["maxent"], const="maxent", help=purpose)
    return group


def refuse_stray_flags(options: dict[str, Any]) -> None:
    """For a `disclosure` command without --baseline."""
    if options.get("misclassified"):
        raise TrackingError("--misclassified goes with --baseline")


def train(options: dict[str, Any], report: Callable[[str], None]) -> str:
    _refuse_unused_flags(options)
    scikit_learn()
    from tracking.baselines.disclosure.training import cross_validate

    examples = data.read()
    path = runs.path_in(options["output"] or settings.models_folder())
    with saving(path.parent):
        run = cross_validate(examples, options["seed"], report)
    runs.save(run, path)
    return f"{tables.results(examples, run)}\n\nThe run is in {path}."


def evaluate(options: dict[str, Any], report: Callable[[str], None]) -> str:
    _refuse_unused_flags(options)
    examples, path = data.read(), runs.path_in(settings.models_folder())
    if not path.exists():
        raise TrackingError(f"No run is saved at {path}. Run `train disclosure --baseline maxent` first.")
    run = runs.load(path)
    if run.corpus != data.digest(examples):
        raise TrackingError(
            f"{path} is from other STAC files. Run `train disclosure --baseline maxent` again."
        )
    with blame(str(path)):
        return (tables.misclassified if options["misclassified"] else tables.results)(examples, run)


def _refuse_unused_flags(options: dict[str, Any]) -> None:
    if options.get("dialogues"):
        raise TrackingError("--dialogues goes without --baseline")
    for flag, reason in _UNUSED.items():
        if options.get(flag):
            raise TrackingError(f"--{flag} doesn't go with --baseline: {reason}")
