"""What the bot asks for, and what it gives up first."""

from collections.abc import Mapping, Sequence

from ..preferences import NumberPreference, Preferences
from ..scenario import Issue, OptionIssue, Terms, Value
from ..utility import points, score

_OPENING_TARGET = 90.0
_FINAL_TARGET = 50.0
_MARGIN_OVER_NO_DEAL = 5.0


def target(progress: float, no_deal_score: float) -> float:
    """The score that the bot holds out for, falling as `progress` goes from 0 to 1."""
    final = min(100, max(_FINAL_TARGET, no_deal_score + _MARGIN_OVER_NO_DEAL))
    opening = max(_OPENING_TARGET, final)
    return opening - (opening - final) * min(progress, 1)


def best_terms(issues: Sequence[Issue], preferences: Preferences, fixed: Mapping[str, Value]) -> Terms:
    """The bot's favourite deal among those that keep the `fixed` values."""
    known: dict[tuple[str, Value | None], tuple[float, Terms]] = {}

    def candidates(issue: Issue) -> Sequence[Value]:
        preference = preferences[issue.name]
        if issue.name in fixed:
            return [fixed[issue.name]]
        return [preference.best] if isinstance(preference, NumberPreference) else issue.values

    def beneath(parent: str | None, given: Terms) -> tuple[float, Terms]:
        total, terms = 0.0, dict(given)
        for issue in issues:
            if (issue.depends_on if isinstance(issue, OptionIssue) else None) != parent:
                continue
            choices = []
            for value in candidates(issue):
                if (issue.name, value) not in known:
                    known[issue.name, value] = beneath(issue.name, {issue.name: value})
                rest, chosen = known[issue.name, value]
                choices.append((points(issue, preferences, given | chosen) + rest, chosen))
            gain, chosen = max(choices, key=lambda choice: choice[0])
            total, terms = total + gain, terms | chosen
        return total, terms

    return beneath(None, {})[1]


def offer(
    issues: Sequence[Issue], preferences: Preferences, settled: Terms, wished: Terms, target: float
) -> Terms:
    """Keep what is settled, then spend the points above `target` on the partner, cheapest issue first."""
    fixed = dict(settled)
    by_weight = sorted(issues, key=lambda issue: preferences[issue.name].weight)
    open_issues = [issue for issue in by_weight if issue.name not in settled]

    def affords(name: str, value: Value) -> bool:
        return score(issues, preferences, best_terms(issues, preferences, fixed | {name: value})) >= target

    for issue in open_issues:
        if issue.name in wished and affords(issue.name, wished[issue.name]):
            fixed[issue.name] = wished[issue.name]
    terms = best_terms(issues, preferences, fixed)
    for issue in open_issues:
        preference = preferences[issue.name]
        if issue.name in fixed or not isinstance(preference, NumberPreference):
            continue
        # The sides always pull a number in opposite ways, so it can be conceded without being asked for.
        spare = score(issues, preferences, terms) - target
        least = 100 * preference.weight - spare
        worth = {value: points(issue, preferences, {issue.name: value}) for value in issue.values}
        affordable = [value for value in worth if worth[value] >= least]
        terms[issue.name] = min(affordable, key=worth.__getitem__, default=preference.best)
    return terms
