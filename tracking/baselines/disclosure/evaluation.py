"""Scores a run, for the paper's Tables 6, 8, 9 and 10, and lists the turns that the pipeline gets wrong."""

from collections.abc import Iterable, Sequence, Set
from operator import itemgetter
from typing import NamedTuple

from tracking.baselines.disclosure.features import Example
from tracking.baselines.disclosure.training import FOLDS, Run, Verdict
from tracking.corpora.stac import LABELLED_GAMES, QUESTION_ANSWER, QUESTION_ELABORATION, Holds
from tracking.markdown import markdown_table

Rows = dict[str, Sequence[float | None]]
"""A table's figures by the title of their row. A figure is None where its denominator is 0."""


class _Turn(NamedTuple):
    place: str
    text: str
    label: list[Holds]
    on_true_links: Verdict
    on_found_links: Verdict
    baseline: Verdict


def results(examples: Sequence[Example], run: Run) -> str:
    turns = _labelled(examples, run)
    games = {example.chat.game for example in examples}
    heading = (
        f"STAC: {len(games)} of the paper's {len(LABELLED_GAMES)} games, "
        f"{len(examples):,} dialogues, {sum(len(example.texts) for example in examples):,} turns; "
        f"{len(turns):,} are labelled, and {sum(bool(turn.label) for turn in turns):,} of those reveal.\n"
        f"Scores are pooled over {FOLDS} folds by dialogue, with seed {run.seed}."
    )
    return "\n\n".join([heading, _links(examples, run), _revealing(turns), _rules(turns), _pipeline(turns)])


def misclassified(examples: Sequence[Example], run: Run) -> str:
    turns = _labelled(examples, run)
    wrong = [
        f"{turn.place}: labelled {_written(turn.label)}, read as {_written(turn.on_found_links.output)}\n"
        f"    {turn.text}"
        for turn in turns
        if turn.label != turn.on_found_links.output
    ]
    return "\n".join([f"On predicted links, {len(wrong):,} of {len(turns):,} turns are wrong", *wrong])


def retrieval(true: Set[object], said: Set[object]) -> list[float | None]:
    """Precision, recall and F1."""
    hits = len(true & said)
    return [_ratio(hits, len(said)), _ratio(hits, len(true)), _ratio(2 * hits, len(true) + len(said))]


def _links(examples: Sequence[Example], run: Run) -> str:
    rows: Rows = {}
    for title, kind, paper in (
        ("Question-answer", QUESTION_ANSWER, (0.838, 0.868, 0.853)),
        ("Q-Elab", QUESTION_ELABORATION, (0.533, 0.579, 0.555)),
    ):
        true = {(e.id, link) for e in examples for link in e.chat.links if link.kind == kind}
        for pairs, field in (("true pairs", "named_links"), ("all pairs", "found_links")):
            links = ((key, link) for key, said in run.dialogues.items() for link in getattr(said, field))
            rows[f"{title}, {pairs}"] = retrieval(true, {(k, link) for k, link in links if link.kind == kind})
        rows[f"{title}, paper"] = paper
    return _table("Table 6: links", ["Link", "Precision", "Recall", "F1"], rows)


def _revealing(turns: Sequence[_Turn]) -> str:
    everything = set(range(len(turns)))
    true = {at for at in everything if turns[at].label}

    def scores(verdicts: Iterable[Verdict]) -> list[float | None]:
        said = {at for at, verdict in enumerate(verdicts) if verdict.reveals}
        right = _ratio(len(everything - (true ^ said)), len(everything))
        return [*retrieval(true, said), *retrieval(everything - true, everything - said), right]

    rows: Rows = {
        "Baseline": scores(turn.baseline for turn in turns),
        "Baseline, paper": (0.547, 0.737, 0.628, 0.925, 0.842, 0.882, 0.821),
        "MaxEnt, true links": scores(turn.on_true_links for turn in turns),
        "MaxEnt, predicted links": scores(turn.on_found_links for turn in turns),
        "MaxEnt, paper": (0.752, 0.706, 0.728, 0.952, 0.940, 0.933, 0.892),
    }
    headings = ["System", "P+", "R+", "F1+", "P-", "R-", "F1-", "Accuracy"]
    return _table("Table 8: whether a turn reveals (+) or not (-)", headings, rows)


def _rules(turns: Sequence[_Turn]) -> str:
    true, predicted = [t for t in turns if t.label], [t for t in turns if t.on_found_links.reveals]
    baseline = [[(turn.label, turn.baseline.holdings) for turn in part] for part in (true, predicted)]
    rules = [
        [(turn.label, turn.on_true_links.holdings) for turn in true],
        [(turn.label, turn.on_found_links.holdings) for turn in predicted],
    ]
    rows: Rows = {
        title: [_accuracy(on_true, *fields), paper[0], _accuracy(on_predicted, *fields), paper[1]]
        for title, (on_true, on_predicted), fields, paper in (
            ("Resource, baseline", baseline, ["issue"], (0.165, 0.146)),
            ("Resource, rules", rules, ["issue"], (0.770, 0.615)),
            ("Interval, baseline", baseline, ["low", "high"], (0.559, 0.328)),
            ("Interval, rules", rules, ["low", "high"], (0.799, 0.657)),
        )
    }
    headings = ["Accuracy", "True inputs", "Paper", "Predicted inputs", "Paper"]
    return _table("Table 9: resource and interval", headings, rows)


def _pipeline(turns: Sequence[_Turn]) -> str:
    def scores(verdicts: Sequence[Verdict]) -> list[float | None]:
        pairs = [(turn.label, verdict.output) for turn, verdict in zip(turns, verdicts, strict=True)]
        revealing = [pair for pair, verdict in zip(pairs, verdicts, strict=True) if verdict.reveals]
        return [_accuracy(part, "issue", "low", "high") for part in (pairs, revealing)]

    told = [Verdict(reveals=bool(turn.label), holdings=turn.on_true_links.holdings) for turn in turns]
    rows: Rows = {
        "True turns and links": scores(told),
        "Predicted turns, true links": scores([turn.on_true_links for turn in turns]),
        "Predicted turns and links": scores([turn.on_found_links for turn in turns]),
        "Paper": (0.863, 0.571),
    }
    headings = ["Inputs", "All turns", "Turns taken as revealing"]
    return _table("Table 10: exactly the right resources and intervals", headings, rows)


def _labelled(examples: Sequence[Example], run: Run) -> list[_Turn]:
    turns = []
    for example in examples:
        said = run.dialogues[example.id]
        for at, label in enumerate(example.chat.labels):
            if label is not None:
                verdicts = said.on_true_links[at], said.on_found_links[at], said.baseline[at]
                turns.append(_Turn(f"{example.id}, turn {at}", example.texts[at], label, *verdicts))
    return turns


def _accuracy(pairs: Sequence[tuple[list[Holds], list[Holds]]], *fields: str) -> float | None:
    """The share of turns whose label and prediction are the same set, in those fields."""
    key = itemgetter(*fields)
    return _ratio(sum(set(map(key, label)) == set(map(key, said)) for label, said in pairs), len(pairs))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _table(title: str, headings: Sequence[str], rows: Rows) -> str:
    lines = ([name, *("-" if n is None else f"{n:.3f}" for n in figures)] for name, figures in rows.items())
    return f"{title}\n\n{markdown_table(headings, lines)}"


def _written(holdings: Sequence[Holds]) -> str:
    ends = ("or more" if holds["high"] is None else f"to {holds['high']}" for holds in holdings)
    parts = (f"{holds['issue']} {holds['low']} {end}" for holds, end in zip(holdings, ends, strict=True))
    return " and ".join(parts) or "nothing"
