"""What `train breakdown --baseline` and `evaluate breakdown --baseline` do. Importing it needs no torch."""

from argparse import ArgumentParser, _ArgumentGroup
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tracking import settings
from tracking.baselines.breakdown import ablations, data, runs
from tracking.baselines.breakdown.data import Corpus
from tracking.baselines.breakdown.rows import GROUPS, ROWS
from tracking.baselines.breakdown.runs import Recipe, Run
from tracking.baselines.breakdown.spaces import Values, starting_point
from tracking.errors import TrackingError
from tracking.training.saving import saving

_USUAL_CORPORA = ("deal-or-no-deal", "craigslist")
_ONLY_WITH_BASELINE = ("corpus", "model", "glove", "folds", "trials", "limit", "set", "misclassified")


def add_train_arguments(parser: ArgumentParser) -> None:
    group = _add_arguments(parser, "cross-validate these instead of training the shipped model")
    group.add_argument(
        "--trials", type=int, help="tune each network on each fold (default: 1; the paper: 100)"
    )
    group.add_argument("--folds", type=int, nargs="+", choices=range(data.FOLDS), help="default: all five")
    group.add_argument("--glove", type=Path, metavar="FILE", help="word vectors (default: the encoder's)")
    group.add_argument("--model", metavar="NAME", help="a BERT's name or folder (default: the uncased one)")
    group.add_argument("--limit", type=int, metavar="N", help="train and validate on N dialogues a fold")
    group.add_argument(
        "--set",
        nargs="+",
        action="extend",
        metavar="NAME=VALUE",
        help="fix a hyperparameter, as in units=128",
    )


def add_evaluate_arguments(parser: ArgumentParser) -> None:
    group = _add_arguments(parser, "tabulate the runs that `train` saved, and plot the ablations")
    group.add_argument(
        "--misclassified", action="store_true", help="list the dialogues that a row gets wrong"
    )


def _add_arguments(parser: ArgumentParser, purpose: str) -> _ArgumentGroup:
    group = parser.add_argument_group("the breakdown paper's system")
    rows = f"{', '.join(ROWS)}; cheap (all but BERT), or all"
    group.add_argument(
        "--baseline", nargs="+", choices=[*ROWS, *GROUPS], metavar="ROW", help=f"{purpose}: {rows}"
    )
    group.add_argument("--corpus", nargs="+", choices=list(data.TITLES), help="default: the first two")
    return group


def refuse_stray_flags(options: dict[str, Any]) -> None:
    """For a `breakdown` command without --baseline."""
    for flag in _ONLY_WITH_BASELINE:
        if options.get(flag) is not None and options[flag] is not False:
            raise TrackingError(f"--{flag} goes with --baseline")


def train(options: dict[str, Any], report: Callable[[str], None]) -> str:
    _need_extra()
    for flag, least in (("trials", 1), ("limit", 2 * data.FOLDS)):
        if options[flag] is not None and options[flag] < least:
            raise TrackingError(f"--{flag} must be {least} or more")
    recipes = _recipes(options)
    corpora = _corpora(options, report)
    folds = sorted(set(options["folds"] or range(data.FOLDS)))

    from tracking.baselines.breakdown import tables
    from tracking.baselines.breakdown.training import Trainer

    parts = []
    for corpus in corpora:
        folder = corpus.folder(options["output"] or settings.models_folder())
        trainer = Trainer(corpus, folder, options["glove"], report)
        with saving(folder):
            for recipe in recipes:
                for fold in folds:
                    trainer.train(recipe, fold, options["trials"] or 1)
        done = [[runs.load(Run(recipe=r, fold=fold).path(folder)) for fold in folds] for r in recipes]
        parts += [tables.results(corpus, done), f"The runs are in {folder}."]
    return "\n\n".join(parts)


def evaluate(options: dict[str, Any], report: Callable[[str], None]) -> str:
    _need_extra()
    from tracking.baselines.breakdown import tables

    parts = []
    for corpus in _corpora(options, report):
        folder = corpus.folder(settings.models_folder())
        rows = [folds for row in _rows(options) for folds in runs.saved(folder, row)]
        if not rows:
            raise TrackingError(
                f"{corpus.title}: no such run is saved in {folder}. Run `train` with the same options first."
            )
        if options["misclassified"]:
            parts += [tables.misclassified(corpus, folds) for folds in rows]
            continue
        parts.append(tables.results(corpus, rows))
        for folds in rows:
            if folds[0].recipe.row == ablations.ROW:
                with saving(folder):
                    parts.append(tables.ablation_results(corpus, folds, folds[0].path(folder).parent))
    return "\n\n".join(parts)


def _need_extra() -> None:
    for module in ("sklearn", "optuna", "matplotlib"):
        if find_spec(module) is None:
            raise TrackingError(f"--baseline needs {module}: install Dealtable with its `train` extra")


def _rows(options: dict[str, Any]) -> list[str]:
    asked = {row for name in options["baseline"] for row in GROUPS.get(name, [name])}
    return [row for row in ROWS if row in asked]


def _corpora(options: dict[str, Any], report: Callable[[str], None]) -> list[Corpus]:
    if not options["dialogues"]:
        return [data.published(name) for name in dict.fromkeys(options["corpus"] or _USUAL_CORPORA)]
    if options["corpus"]:
        raise TrackingError("Give either --corpus or --dialogues")
    return [data.own(options["dialogues"], report)]


def _recipes(options: dict[str, Any]) -> list[Recipe]:
    rows, glove = _rows(options), options["glove"]
    berts = [row for row in rows if ROWS[row].family == "bert"]
    on_words = [row for row in rows if ROWS[row].family == "gru" and not ROWS[row].on_acts]
    if options["model"] and len(berts) != 1:
        raise TrackingError("--model goes with one of bert-base and bert-large")
    if glove and not on_words:
        raise TrackingError("--glove goes with gru-text or gru-att-text")
    if glove and not glove.is_file():
        raise TrackingError(f"{glove}: there is no such file")
    sources = {row: options["model"] or f"google-bert/{row}-uncased" for row in berts}
    sources |= dict.fromkeys(on_words, glove.name if glove else "encoder's vectors")
    pairs = [f"epochs={options['epochs']}"] if options["epochs"] else []
    fixed = _fixed(rows, [*pairs, *(options["set"] or [])])
    return [
        Recipe(
            row=row, source=sources.get(row), fixed=fixed[row], limit=options["limit"], seed=options["seed"]
        )
        for row in rows
    ]


def _fixed(rows: Sequence[str], pairs: Sequence[str]) -> dict[str, Values]:
    """Each row takes those of the NAME=VALUE pairs that it has a use for."""
    given = dict(pair.partition("=")[::2] for pair in pairs)
    names = {row: list(starting_point(row, "", {}).model_dump()) for row in rows}
    known = dict.fromkeys(name for row in rows for name in names[row])
    for name in given.keys() - known.keys():
        raise TrackingError(f"These rows have no setting {name!r}. They have: {', '.join(known) or 'none'}.")
    fixed = {}
    for row in rows:
        own = {name: value for name, value in given.items() if name in names[row]}
        try:
            fixed[row] = starting_point(row, "", own).model_dump(include=set(own))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise TrackingError(f"--set {error['loc'][0]}={error['input']}: {error['msg']}") from invalid
    return fixed
