"""A deal's score for one player, its grade, and the pay for it."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal

from .preferences import NumberPreference, OptionPreference, Preferences
from .scenario import Issue, OptionIssue, Pay, Value

GRADES = ((0, "Very bad"), (50, "Bad"), (60, "Fair"), (70, "Good"), (80, "Very good"), (90, "Excellent"))


def points(issue: Issue, preferences: Preferences, terms: Mapping[str, Value]) -> float:
    """What one issue adds to the score. `terms` needs this issue and the one that it depends on."""
    preference, value = preferences[issue.name], terms[issue.name]
    if isinstance(preference, NumberPreference):
        worth = (float(value) - preference.worst) / (preference.best - preference.worst)
    elif isinstance(preference, OptionPreference):
        worth = preference.worth[str(value)]
    else:
        assert isinstance(issue, OptionIssue) and issue.depends_on
        worth = preference.worth_given[str(terms[issue.depends_on])][str(value)]
    return 100 * preference.weight * worth


def score(issues: Sequence[Issue], preferences: Preferences, terms: Mapping[str, Value]) -> float:
    # Rounding removes float noise only: the best deal scores 100, not 100.00000000000001.
    return round(sum(points(issue, preferences, terms) for issue in issues), 10)


def grade(score: float) -> str:
    """Graded as it is shown, to one decimal, so that 50.0 is never called less than 50."""
    shown = Decimal(str(score)).quantize(Decimal("0.1"), ROUND_HALF_UP)
    return next((name for low, name in reversed(GRADES) if shown >= low), GRADES[0][1])


def pay(formula: Pay, score: float) -> Decimal:
    bonus = formula.per_point * max(Decimal(str(score)) - formula.threshold, Decimal(0))
    return (formula.base + bonus).quantize(Decimal("0.01"), ROUND_HALF_UP)
