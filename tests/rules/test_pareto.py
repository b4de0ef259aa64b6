import itertools

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from negotiation.rules.pareto import frontier, nash_point
from negotiation.rules.preferences import PREFERENCES, draw_preferences
from negotiation.rules.scenario import Scenario, job_interview
from negotiation.rules.utility import score
from tests.strategies import scenarios, seeds


def coarse(value):
    """Round every weight and worth, so that many deals tie."""
    if not isinstance(value, dict):
        return round(value, 1)
    return {key: inner if key in ("worst", "best") else coarse(inner) for key, inner in value.items()}


@given(scenarios(), seeds, st.booleans())
@example(job_interview(), 7, False)
@example(job_interview(), 8, True)
def test_frontier_and_nash_point_equal_brute_force(scenario, seed, with_ties):
    both = [draw_preferences(scenario, role, seed + i) for i, role in enumerate(scenario.role_names)]
    if with_ties:
        both = [PREFERENCES.validate_python(coarse(PREFERENCES.dump_python(own))) for own in both]

    def scores(terms):
        return tuple(round(score(scenario.issues, own, terms), 8) for own in both)

    names = [issue.name for issue in scenario.issues]
    every_deal = itertools.product(*(issue.values for issue in scenario.issues))
    cloud = np.array(list({scores(dict(zip(names, values, strict=True))) for values in every_deal}))
    undominated = [tuple(point) for point in cloud if (cloud >= point).all(axis=1).sum() == 1]

    found = frontier(scenario, both)
    assert [scores(deal.terms) for deal in found] == sorted(undominated, reverse=True)
    assert all(deal.scores == pytest.approx(scores(deal.terms), abs=1e-7) for deal in found)

    no_deal = [role.no_deal_score for role in scenario.roles]
    gains = (cloud - no_deal)[(cloud >= no_deal).all(axis=1)]
    nash = nash_point(scenario, found)
    if len(gains):
        assert np.subtract(nash.scores, no_deal).prod() == pytest.approx(gains.prod(axis=1).max(), abs=1e-5)
    else:
        assert nash is None


def test_a_chain_of_twenty_dependent_issues_is_not_enumerated():
    options = [{"name": letter} for letter in "abcd"]
    issues = [
        {"name": f"I{i}", "options": options, "depends_on": f"I{i - 1}" if i else None} for i in range(20)
    ]
    scenario = Scenario(name="Chain", roles=[{"name": "a"}, {"name": "b"}], issues=issues)
    both = [draw_preferences(scenario, role, seed) for seed, role in enumerate("ab")]
    found = frontier(scenario, both)
    assert (found[0].scores[0], found[-1].scores[1]) == pytest.approx((100, 100))
