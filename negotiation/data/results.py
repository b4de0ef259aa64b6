"""Compares a study's arms, and sets its games' statistics beside those of published corpora.

The game is the unit throughout, since pairs are what is assigned.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from math import floor, inf, log10
from statistics import fmean
from typing import Any

from negotiation.rules.formatting import rounded
from negotiation.rules.moves import Outcome
from negotiation.rules.scenario import Scenario
from negotiation.studies.models import Answer, Question, Study

from . import estimates
from .analysis import measures
from .records import Record, load
from .selection import Row, Selection, snapshot

_PLAYED = "Of games that ended in a deal or a breakdown."
_DEALS = "Of deals only, so an arm with more breakdowns can look better here."
_SIDES = ("first", "second")
_WORD = re.compile(r"\w+(?:['\u2019]\w+)*")

_PUBLISHED = {
    "Dialogues": ("2,639", "6,251", "6,682"),
    "Turns a dialogue": ("12.7", "4.97", "7.53"),
    "Words a turn": ("6.12", "8.56", "13.60"),
    "Vocabulary": ("4,476", "2,631", "12,139"),
    "Agreed, %": ("92.9", "76.2", "74.9"),
    "Pareto-optimal deals, %": ("13.4", "75.0", ""),
    "Pareto-optimal among possible deals, %": ("0.98", "18.0", ""),
    "Possible deals a dialogue": ("9,920", "22.5", ""),
    "Score, of 10": ("6.4", "5.7", ""),
}
"""The published statistics of JobInterview, Deal or No Deal, and CraigslistBargain."""


@dataclass(frozen=True)
class _Measure:
    title: str
    about: str
    of: Callable[[Row], float | None]
    """None for a game that doesn't count."""
    is_share: bool = False
    rare: tuple[float, ...] = ()
    span: tuple[float, float] = (0, inf)
    decimals: int = 1

    def estimate(self, values: list[float]) -> estimates.Estimate:
        return estimates.percentage(values) if self.is_share else estimates.mean(values, self.rare, self.span)


@dataclass
class _Corpus:
    rows: list[Row] = field(default_factory=list)
    words: int = 0
    vocabulary: set[str] = field(default_factory=set)

    def add(self, game: Record, measures: Row) -> None:
        self.rows.append(measures)
        for event in game.events:
            if event.kind == "say":
                words = _WORD.findall(event.data["text"].lower())
                self.words += len(words)
                self.vocabulary.update(words)

    def statistics(self) -> list[str]:
        """In the order of `_PUBLISHED`."""
        rows, messages = self.rows, sum(row["messages"] for row in self.rows)
        return [
            f"{len(rows):,}",
            _mean((row["messages"] for row in rows), 1),
            str(rounded(self.words / messages, 2)) if messages else "",
            f"{len(self.vocabulary):,}",
            _mean((100 * (row["outcome"] == "deal") for row in rows), 1),
            _mean((100 * row["pareto_optimal"] for row in rows if row["pareto_optimal"] is not None), 1),
            _mean((100 * row["frontier_deals"] / row["possible_deals"] for row in rows), 2),
            f"{fmean(row['possible_deals'] for row in rows):,.7g}" if rows else "",
            _mean((score for row in rows for score in _out_of_10(row)), 1),
        ]


def results(study: Study | None, simulated: bool) -> dict[str, Any]:
    """The results page's context: for a study's real or simulated games, or with no study the imported."""
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    corpora: defaultdict[str, _Corpus] = defaultdict(_Corpus)
    whole, left_out = _Corpus(), Counter[str]()
    with snapshot():
        names = [arm.name for arm in study.arms.all()] if study else []
        questions = [*study.questions.filter(part="after", kind=Question.Kind.SCALE)] if study else []
        ratings = _ratings(questions)
        chosen = Selection(study, simulated=True).games().filter(imported__isnull=study is not None)
        for game in load(list(chosen.values_list("id", flat=True))):
            if game.simulated != simulated:
                left_out["other"] += 1
            elif game.erased:
                left_out["erased"] += 1
            else:
                row: Row = measures(game) | {"ratings": ratings.get(game.pk, {}), "scale": _scale(game.rules)}
                arm = row["arm"] or ("No arm" if names else "All games")
                rows[arm].append(row)
                if row["outcome"] != Outcome.ABANDONED:
                    corpora[arm].add(game, row)
                    whole.add(game, row)
    arms = {name: rows[name] for name in dict.fromkeys([*names, *rows])}
    every = [row for own in arms.values() for row in own]
    columns = {"All games": whole} | ({name: corpora[name] for name in arms} if len(arms) > 1 else {})
    figures = zip(*(corpus.statistics() for corpus in columns.values()), strict=True)
    compared = (_compare(measure, arms) for measure in _measures(every, questions))
    return {
        "games": len(every),
        "other_games": left_out["other"],
        "erased_games": left_out["erased"],
        "estimated": not all(row["frontier_exact"] for row in every),
        "aids_failed": sum(bool(row["aids_failed"]) for row in every),
        "own_scales": any(row["scale"] for row in every),
        "fewest": estimates.FEWEST,
        "outcomes": [_outcomes(name, own) for name, own in arms.items()],
        "comparisons": [comparison for comparison in compared if comparison] if every else [],
        "corpus_columns": list(columns),
        "corpus": [(name, [*own, *_PUBLISHED[name]]) for name, own in zip(_PUBLISHED, figures, strict=True)],
    }


def _scale(rules: Scenario) -> tuple[str, str] | None:
    """Scores are averaged only within one scale: None for those out of 100, or a case's name and unit."""
    return None if rules.out_of_100 else (rules.name, rules.unit)


def _out_of_10(row: Row) -> list[float]:
    if row["joint_score"] is None:
        return []
    if row["scale"] is None:
        return [row["joint_score"] / 20]
    shares = [row[f"{side}_share_of_range"] for side in _SIDES]
    return [] if None in shares else [10 * fmean(shares)]


def _ratings(questions: list[Question]) -> dict[int, dict[int, list[int]]]:
    """The players' answers to scale questions, by game and then by question."""
    found: dict[int, dict[int, list[int]]] = {}
    answers = Answer.objects.filter(question__in=questions, value__regex=r"^[0-9]+$")
    for game, question, value in answers.values_list(
        "enrolment__participant__seats__game", "question", "value"
    ):
        found.setdefault(game, {}).setdefault(question, []).append(int(value))
    return found


def _outcomes(name: str, rows: list[Row]) -> dict[str, Any]:
    kinds = Counter("stopped" if row["ending"] == Outcome.STOPPED else row["outcome"] for row in rows)
    return {
        "name": name,
        "games": len(rows),
        "kinds": kinds,
        "aids_failed": sum(bool(row["aids_failed"]) for row in rows),
    }


def _if_played(of: Callable[[Row], float | None]) -> Callable[[Row], float | None]:
    return lambda row: None if row["outcome"] == Outcome.ABANDONED else of(row)


def _column(name: str) -> Callable[[Row], float | None]:
    return _if_played(lambda row: row[name])


def _score(role: str) -> Callable[[Row], float | None]:
    return _if_played(lambda row: {row[f"{s}_role"]: row[f"{s}_score"] for s in _SIDES}.get(role))


def _was_warned(row: Row) -> bool | None:
    return None if row["warnings_shown"] is None else row["warnings_shown"] > 0


def _rating(question: Question) -> Callable[[Row], float | None]:
    return lambda row: fmean(given) if (given := row["ratings"].get(question.pk)) else None


def _measures_of_scores(rows: list[Row], scale: tuple[str, str] | None, alone: bool) -> Iterator[_Measure]:
    """`rows` are the games on this scale. `alone` says that the page has no other."""
    no_deal: dict[str, float] = {}
    possible: defaultdict[str, list[float]] = defaultdict(list)
    for row, side in product(rows, _SIDES):
        role = row[f"{side}_role"]
        no_deal[role] = row[f"{side}_no_deal_score"]
        possible[role] += [row[f"{side}_{end}_score"] for end in ("worst", "best", "no_deal")]
    spans = {role: (min(own), max(own)) if scale else (0, 100) for role, own in possible.items()}
    pairs = {(row["first_role"], row["second_role"]) for row in rows}
    joint = [spans[first][end] + spans[second][end] for first, second in pairs for end in (0, 1)]
    joint_no_deal = min(row["first_no_deal_score"] + row["second_no_deal_score"] for row in rows)
    widest = max(high - low for low, high in spans.values())
    decimals = min(6, max(1, 2 - floor(log10(widest or 100))))
    unit = f", in {scale[1]}" if scale else ""
    case = "" if alone else f" ({scale[0] if scale else 'out of 100'})"

    def measure(title: str, about: str, of: Callable[[Row], float | None], **limits: Any) -> _Measure:
        def on_this_scale(row: Row) -> float | None:
            return of(row) if row["scale"] == scale else None

        return _Measure(title + unit + case, about, on_this_scale, decimals=decimals, **limits)

    scored = f"{_PLAYED} A breakdown gives the no-deal scores."
    yield measure(
        "Joint score", scored, _column("joint_score"), rare=(joint_no_deal,), span=(min(joint), max(joint))
    )
    for role, span in spans.items():
        yield measure(f"Score of the {role}", scored, _score(role), rare=(no_deal[role],), span=span)
    yield measure("Distance from the frontier", _DEALS, _column("distance_from_frontier"))
    yield measure("Distance from the Nash point", _DEALS, _column("distance_from_nash"))


def _measures(rows: list[Row], questions: list[Question]) -> Iterator[_Measure]:
    yield _Measure("Deals, %", _PLAYED, _if_played(lambda row: row["outcome"] == Outcome.DEAL), True)
    by_scale = defaultdict(list)
    for row in rows:
        by_scale[row["scale"]].append(row)
    for scale, own in by_scale.items():
        yield from _measures_of_scores(own, scale, alone=len(by_scale) == 1)
    yield _Measure("Turns", _PLAYED, _column("turns"))
    yield _Measure("Minutes", _PLAYED, _if_played(lambda row: row["duration_seconds"] / 60))
    unseen = f"{_PLAYED} Whether or not the arm shows it."
    yield _Measure("The model raised a warning, %", unseen, _column("model_warned"), True)
    yield _Measure("A warning was shown, %", _PLAYED, _if_played(_was_warned), True)
    yield _Measure(
        "Abandoned, %",
        "Of games that staff didn't end. If the arms differ here, the other comparisons may be biased.",
        lambda row: None if row["ending"] == Outcome.STOPPED else row["ending"] == Outcome.ABANDONED,
        True,
    )
    for question in questions:
        about = f"“{question.text}” From 1 to {question.points}. A game counts as its players' mean."
        ends = (1, question.points)
        yield _Measure(f"Survey: {question.name}", about, _rating(question), rare=ends, span=ends)


def _compare(measure: _Measure, arms: dict[str, list[Row]]) -> dict[str, Any] | None:
    strips = []
    for name, rows in arms.items():
        values = [float(value) for row in rows if (value := measure.of(row)) is not None]
        strips.append((name, values, measure.estimate(values) if values else None))
    if not any(values for _, values, _ in strips):
        return None
    base = strips[0][2]
    return {
        "title": measure.title,
        "about": measure.about,
        "plot": estimates.strips(strips, measure.is_share, measure.decimals),
        "decimals": measure.decimals,
        "format": f"{measure.decimals}g",  # For Django's floatformat: with commas between the thousands.
        "arms": [
            {
                "name": name,
                "games": len(values),
                "estimate": estimate,
                "difference": estimates.difference(estimate, base) if place and estimate and base else None,
            }
            for place, (name, values, estimate) in enumerate(strips)
        ],
    }


def _mean(values: Iterable[float], decimals: int) -> str:
    listed = list(values)
    return str(rounded(fmean(listed), decimals)) if listed else ""
