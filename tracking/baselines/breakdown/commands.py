"""What `train breakdown --baseline` and `evaluate breakdown --baseline` do. Importing it needs no torch."""

from argparse import ArgumentParser, _ArgumentGroup
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tracking import settings
from tracking.baselines.breakdown import data, runs
from tracking.baselines.breakdown.data import Corpus
from tracking.baselines.breakdown.runs import GROUPS, ROWS, Recipe, Values, starting_point
from tracking.corpora import exported
from tracking.errors import TrackingError
from tracking.training.saving import saving

_USUAL_CORPORA = ("deal-or-no-deal", "craigslist")
_ONLY_WITH_BASELINE = ("corpus", "model", "glove", "folds", "trials", "limit", "set", "misclassified")


def add_train_arguments(parser: ArgumentParser) -> None:
    add = _add_arguments(parser, "cross-validate these instead of training the shipped model").add_argument
    add("--trials", type=int, help="tune each network on each fold (default: 1; the paper: 100)")
    add("--folds", type=int, nargs="+", choices=range(data.FOLDS), help="default: all five")
    add("--glove", type=Path, metavar="FILE", help="word vectors (default: the encoder's)")
    add("--model", metavar="NAME", help="a BERT's name or folder (default: the uncased one)")
    add("--limit", type=int, metavar="N", help="train and validate on N dialogues a fold")
    add("--set", nargs="+", action="extend", metavar="NAME=VALUE", help="fix a hyperparameter: units=128")


def add_evaluate_arguments(parser: ArgumentParser) -> None:
    add = _add_arguments(parser, "tabulate the runs that `train` saved, and plot the ablations").add_argument
    add("--misclassified", action="store_true", help="list the dialogues that a row gets wrong")


def _add_arguments(parser: ArgumentParser, purpose: str) -> _ArgumentGroup:
    group = parser.add_argument_group("the breakdown paper's system")
    about = f"{purpose}: {', '.join(ROWS)}; cheap (all but BERT), or all"
    group.add_argument("--baseline", nargs="+", choices=[*ROWS, *GROUPS], metavar="ROW", help=about)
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
    recipes, corpora = _recipes(options), _corpora(options, report)
    folds = sorted(set(options["folds"] or range(data.FOLDS)))

    from tracking.baselines.breakdown import evaluation
    from tracking.baselines.breakdown.training import Trainer

    parts = []
    for corpus in corpora:
        folder = corpus.folder(options["output"] or settings.models_folder())
        trainer = Trainer(corpus, folder, options["glove"], report)
        with saving(folder):
            done = [[trainer.train(r, fold, options["trials"] or 1) for fold in folds] for r in recipes]
        parts += [evaluation.results(corpus, done), f"The runs are in {folder}."]
    return "\n\n".join(parts)


def evaluate(options: dict[str, Any], report: Callable[[str], None]) -> str:
    _need_extra()
    from tracking.baselines.breakdown import evaluation

    parts = []
    for corpus in _corpora(options, report):
        folder = corpus.folder(settings.models_folder())
        rows = [folds for row in _rows(options) for folds in runs.saved(folder, row)]
        if not rows:
            raise TrackingError(f"{folder}: no such run is saved. Run `train` with the same options first.")
        if options["misclassified"]:
            parts += [evaluation.misclassified(corpus, folds) for folds in rows]
            continue
        parts.append(evaluation.results(corpus, rows))
        with saving(folder):
            parts += [evaluation.ablation_results(corpus, own, folder) for own in rows if own[0].ablations]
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
    export = exported.read(options["dialogues"])
    report(export.summary())
    return [data.corpus_of("own", export.dialogues)]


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
    given = dict(pair.partition("=")[::2] for pair in [*pairs, *(options["set"] or [])])
    known = dict.fromkeys(name for row in rows for name, _ in starting_point(row, "", {}))
    for name in given.keys() - known.keys():
        raise TrackingError(f"These rows have no setting {name!r}. They have: {', '.join(known) or 'none'}.")
    shared = {"limit": options["limit"], "seed": options["seed"]}
    return [Recipe(row=row, source=sources.get(row), fixed=_fixed(row, given), **shared) for row in rows]


def _fixed(row: str, given: dict[str, str]) -> Values:
    """Those of the given settings that the row has a use for."""
    own = {name: given[name] for name, _ in starting_point(row, "", {}) if name in given}
    try:
        return starting_point(row, "", own).model_dump(include=set(own))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise TrackingError(f"--set {error['loc'][0]}={error['input']}: {error['msg']}") from invalid
