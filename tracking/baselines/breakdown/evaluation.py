"""Scores the saved runs, for the paper's Table 5, its ablations and the misclassified dialogues."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev

from scipy import stats
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

from tracking.baselines.breakdown.data import FOLDS, TITLES, Corpus
from tracking.baselines.breakdown.runs import HIDDEN, ROWS, SWAPPED, THRESHOLD, Predictions, Run
from tracking.markdown import markdown_table

_PAPER = {
    "breakdowns": ("23.8%", "18.9%", "4.9%"),
    "lr-acts": ("0.500 / 0.238", "0.500 / 0.189", "0.500 / 0.049"),
    "gru-acts": ("0.839 / 0.766", "0.897 / 0.702", "0.902 / 0.418"),
    "gru-att-acts": ("0.834 / 0.764", "0.893 / 0.679", "0.915 / 0.416"),
    "lr-text": ("0.838 / 0.745", "0.874 / 0.685", "0.736 / 0.178"),
    "gru-text": ("0.838 / 0.772", "0.919 / 0.755", "0.539 / 0.093"),
    "gru-att-text": ("0.845 / 0.779", "0.920 / 0.737", "0.547 / 0.086"),
    "bert-base": ("0.850 / 0.779", "0.920 / 0.756", "0.705 / 0.172"),
    "bert-large": ("0.851 / 0.769", "0.910 / 0.744", "0.725 / 0.171"),
    "random": ("0.502 / 0.238", "0.501 / 0.190", "0.515 / 0.053"),
}
"""The paper's share of breakdowns, and each row's ROC-AUC / average precision, on each corpus of TITLES."""
_MEASURES = ("ROC-AUC", "AP", "TN", "FP", "FN", "TP")
_UNCHANGED = "nothing"


def score(corpus: Corpus, predictions: Predictions) -> list[float]:
    """One fold's _MEASURES. TN and FP are shares of the deals, and FN and TP of the breakdowns."""
    tested = [example for example in corpus.examples if example.id in predictions]
    truth, said = [e.breakdown for e in tested], [predictions[e.id] for e in tested]
    matrix = confusion_matrix(truth, [probability > THRESHOLD for probability in said], normalize="true")
    return [roc_auc_score(truth, said), average_precision_score(truth, said), *matrix.ravel()]


def over_folds(scores: Sequence[Sequence[float]]) -> list[str]:
    """Each measure's mean, with the standard deviation where there are two folds or more."""
    columns = zip(*scores, strict=True)
    return [f"{mean(own):.3f}" + (f" ({stdev(own):.3f})" if len(own) > 1 else "") for own in columns]


def results(corpus: Corpus, rows: Sequence[Sequence[Run]]) -> str:
    """`rows` holds the folds of each row."""
    size = len(corpus.examples)
    heading = f"{corpus.title}: {size:,} dialogues, {corpus.breakdowns / size:.1%} breakdowns"
    paper = {row: dict(zip(TITLES, own, strict=True)).get(corpus.name, "") for row, own in _PAPER.items()}
    published = corpus.name in TITLES
    heading += f" (in the paper, {paper['breakdowns']})" * published
    lines, notes = [], list[str]()
    for folds in rows:
        row, source = folds[0].recipe.row, folds[0].recipe.source
        title = ROWS[row].title + (f" ({source})" if ROWS[row].family == "gru" and source else "")
        if note := _note(folds):
            notes.append(f"[{len(notes) + 1}] {note}")
            title += f" [{len(notes)}]"
        cells = over_folds([score(corpus, run.predictions) for run in folds])
        lines.append([title, *cells, *[paper[row]] * published])
    table = markdown_table(["Model", *_MEASURES, *["Paper's AUC / AP"] * published], lines)
    return "\n\n".join(filter(None, [heading, table, "\n".join(notes)]))


def ablation_results(corpus: Corpus, folds: Sequence[Run], folder: Path) -> str:
    """Draws the two plots too, beside the runs in `folder`."""
    scores = {_UNCHANGED: [score(corpus, run.predictions) for run in folds]}
    scores |= {name: [score(corpus, run.ablations[name]) for run in folds] for name in folds[0].ablations}
    hidden, swapped = (folder / folds[0].recipe.name / f"{kind}-acts.png" for kind in ("hidden", "swapped"))
    for path, names, panels in (
        (hidden, HIDDEN, {"ROC-AUC": "ROC-AUC", "AP": "Average precision"}),
        (swapped, SWAPPED, {"TN": "Deals found (TN)", "TP": "Breakdowns found (TP)"}),
    ):
        _plot({name: scores[name] for name in (_UNCHANGED, *names)}, panels, corpus, path)
    table = markdown_table(["Replaced", *_MEASURES], ([name, *over_folds(scores[name])] for name in scores))
    return f"{corpus.title}, {_title(folds)}, with a tag replaced\n\n{table}\n\nPlots: {hidden} and {swapped}"


def misclassified(corpus: Corpus, folds: Sequence[Run]) -> str:
    """The most confident mistakes come first."""
    said = {key: probability for run in folds for key, probability in run.predictions.items()}
    wrong = [e for e in corpus.examples if e.id in said and (said[e.id] > THRESHOLD) != e.breakdown]
    wrong.sort(key=lambda example: -abs(said[example.id] - example.breakdown))
    parts = [f"{corpus.title}, {_title(folds)}: {len(wrong):,} of {len(said):,} dialogues are misclassified"]
    for example in wrong:
        kind = "FN, a breakdown" if example.breakdown else "FP, a deal"
        chat = " ".join(f"<sep> {' '.join(text.split())}" for text in example.texts)
        acts = " ".join(example.acts)
        parts.append(f"{example.id}: {kind} given {said[example.id]:.2f}\n  {chat} <end>\n  {acts}")
    return "\n\n".join(parts)


def _title(folds: Sequence[Run]) -> str:
    title, note = ROWS[folds[0].recipe.row].title, _note(folds)
    return f"{title} ({note})" if note else title


def _note(folds: Sequence[Run]) -> str:
    """What was chosen, and how the runs differ from the plain ones."""
    recipe = folds[0].recipe
    family = ROWS[recipe.row].family
    parts = [recipe.source] if family == "bert" and recipe.source else []
    if len(folds) < FOLDS:
        parts.append(f"only fold {', '.join(str(run.fold) for run in folds)}")
    if recipe.limit:
        parts.append(f"at most {recipe.limit:,} dialogues for training and validation")
    parts += [f"{name}={value}" for name, value in recipe.fixed.items()]
    trials = sorted({len(run.trials) for run in folds})
    if family == "linear":
        longest = ", ".join(str(run.best.settings["longest_ngram"]) for run in folds)
        parts.append(f"longest n-gram by fold: {longest}")
    elif trials != [1]:
        parts.append(f"the best of {' or '.join(map(str, trials))} trials a fold")
    if recipe.seed:
        parts.append(f"seed {recipe.seed}")
    return "; ".join(parts)


def _plot(scores: dict[str, list[list[float]]], panels: dict[str, str], corpus: Corpus, path: Path) -> None:
    """A panel for each measure, with 95% intervals over the folds. A line marks the first of `scores`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 1.1 + 0.26 * len(scores)), layout="constrained")
    figure.suptitle(f"{corpus.title}: the act GRU, tested with a tag replaced", fontsize="medium")
    for axes, measure in zip(figure.subplots(1, len(panels), sharey=True), panels, strict=True):
        values = [[fold[_MEASURES.index(measure)] for fold in folds] for folds in scores.values()]
        margins = [stats.t.ppf(0.975, len(v) - 1) * stats.sem(v) if len(v) > 1 else 0 for v in values]
        axes.errorbar(list(map(mean, values)), list(scores), xerr=margins, fmt="o", capsize=3)
        axes.axvline(mean(values[0]), color="dimgray", linestyle=":", linewidth=1)
        axes.set(xlabel=panels[measure], ylim=(len(scores) - 0.5, -0.5))
    figure.savefig(path, dpi=100)
