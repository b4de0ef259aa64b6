"""From the network's chances to the board and the warning, and from readings to scores."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tracking.market import MARKET, holds
from tests.tracking.scenarios import CAMP, JOB, dialogue
from tracking import Reading
from tracking.readers.board import Board
from tracking.readers.disclosures import STANCES, preferences, ways_to_say
from tracking.readers.warning import Alarm, Heard
from tracking.text.links import BLANK
from tracking.training import scores
from tracking.training.scores import Scores

CITY, TOKYO, SYDNEY = 3, 0, 3


def play(*turns, scenario=JOB, row=CITY):
    """The sides take turns. A turn is its chances of changing one issue, and the place that it offers."""
    board, shown = Board(), []
    for number, (changes, offer) in enumerate(turns):
        board.note(number % 2, board.believe({row: changes}, 0.5), {} if offer is None else {row: offer})
        shown.append(board.show(scenario))
    return shown


@pytest.mark.parametrize(
    ("changes", "cities"),
    [
        ([{SYDNEY: 0.4}, {SYDNEY: 0.4}], [None, "Sydney"]),
        ([{SYDNEY: 0.9}, {}, {TOKYO: 0.9}], ["Sydney", "Sydney", "Tokyo"]),
        ([{SYDNEY: 0.9}, {BLANK: 0.9}], ["Sydney", None]),
        ([{SYDNEY: 0.5}, {BLANK: 0.1}, {BLANK: 0.2}], ["Sydney", "Sydney", None]),
        ([{SYDNEY: 0.45, TOKYO: 0.45}], [None]),
    ],
    ids=["adds up", "replaced", "taken back", "does not flicker", "unsure"],
)
def test_what_the_board_shows(changes, cities):
    assert [shown["agreed"].get("Workplace") for shown in play(*((own, None) for own in changes))] == cities


def test_offers_stand_until_they_are_replaced_taken_back_or_agreed():
    shown = play(
        ({}, 1), ({}, TOKYO), ({}, SYDNEY), ({}, BLANK), ({}, None), ({SYDNEY: 1}, SYDNEY), ({BLANK: 1}, None)
    )
    assert [[(o.speaker, o.value, o.turn) for o in own["put_forward"]] for own in shown] == [
        [("a", "Seoul", 0)],
        [("a", "Seoul", 0), ("b", "Tokyo", 1)],
        [("b", "Tokyo", 1), ("a", "Sydney", 2)],
        *[[("a", "Sydney", 2)]] * 2,
        *[[]] * 2,
    ]
    assert [own["settled_by"] for own in shown[-2:]] == [{"Workplace": [2, 5]}, {}]


def test_a_split_is_shown_as_both_shares():
    assert play(({2: 1}, None), scenario=CAMP, row=0)[0]["agreed"] == {"Water": {"a": 2, "b": 1}}


def test_a_repeat_counts_only_against_a_rival_offer():
    board, offers = Board(), [(0, TOKYO), (0, TOKYO), (1, SYDNEY), (0, TOKYO), (1, 1)]
    assert [board.note(speaker, {}, {CITY: place}) for speaker, place in offers] == [[], [], [], [CITY], []]


def test_the_alarm_goes_off_only_after_two_calm_turns_in_a_row():
    alarm, states = Alarm(), []
    for turn, risk in enumerate([0.59, 0.6, 0.1, 0.5, 0.1, 0.1, 0.5]):
        alarm.hear(Heard(turn, "neutral", []), risk, 0.6)
        states.append(alarm.on)
    assert states == [False, True, True, True, True, False, False]


def test_signs_are_of_the_latest_turns_and_only_explain_a_warning():
    def signs(*tones, risk=1, repeated=()):
        alarm = Alarm()
        for turn, tone in enumerate(tones):
            alarm.hear(Heard(turn, tone, list(repeated)), risk, 0.5)
        return [(sign.kind, sign.turns, sign.issue) for sign in alarm.signs(JOB)]

    assert signs("refusal", "assent", "refusal", "leaving", "refusal") == [
        ("refusals", [2, 4], None),
        ("leaving", [3], None),
    ]
    assert signs("neutral", "neutral", repeated=[CITY]) == [("standstill", [0, 1], "Workplace")]
    assert signs("refusal") == signs("hostility", *["neutral"] * 8) == signs("hostility", risk=0) == []


@given(st.dictionaries(st.integers(0, 4), st.sampled_from(STANCES[1:7])))
def test_a_disclosure_maps_back_to_a_stance_that_gave_it(stances):
    for disclosure in preferences(JOB.issues[2], stances):
        for ways in ways_to_say(JOB, disclosure):
            assert any(stances.get(place) == stance for _, place, stance in ways)


def reading(agreed=(), risk=None, **more):
    return Reading(**{"agreed": dict(agreed), "breakdown": risk, "warn": False} | more)


def labelled(turns=(), scenario=JOB, **labels):
    chat = dialogue(scenario, *[f"{scenario.roles[0]}: hm"] * len(turns))
    said = [turn.model_copy(update=own) for turn, own in zip(chat.turns, turns, strict=True)]
    return chat.model_copy(update={"turns": said, **labels})


def test_the_boards_scores():
    labels = [{}, {"A": 1}, {"A": 1, "B": 2}, {"A": 1, "B": 2}, None]
    read = [{}, {"A": 1}, {"A": 1}, {"A": 1, "B": 3}, {"A": 9}]
    own = Scores([labelled([{"agreed": label} for label in labels])], [list(map(reading, read))])
    assert (own.value(scores.BOARD), own.value(scores.BOARD_F1)) == (2 / 4, 2 * 3 / (5 + 4))
    assert own.value(scores.WHOLE_DEAL) is own.interval(scores.DISCLOSED) is None


def test_a_signed_deal_is_set_against_the_last_board():
    deal = {"A": 1, "B": 2}
    last = [deal, {"A": 1}, {"A": 1, "B": 3}, {}]
    own = Scores([labelled([{}, {}], signed=deal)] * 4, [[reading(deal), reading(board)] for board in last])
    measures = scores.WHOLE_DEAL, scores.WRONG_VALUE, scores.SHOWN, scores.SIGNED
    assert list(map(own.value, measures)) == [1 / 4, 1 / 4, 4 / 8, 4 / 5]
    value, low, high = own.interval(scores.WHOLE_DEAL)
    assert 0 == low < value < high <= 1


def test_holdings_are_scored_on_labelled_turns_only():
    some, none = [holds("gold", 1, None)], [holds("gold", 0, 0)]
    chat = labelled([{"disclosures": own} for own in (some, some, [], [], None)], MARKET)
    own = Scores([chat], [[reading(disclosures=read) for read in (some, none, some, [], some)]])
    assert (own.value(scores.HOLDINGS), own.value(scores.REVEALS)) == (2 / 4, 4 / 5)


def test_the_risk_is_scored_at_each_cut_and_a_warning_only_before_the_last_turn():
    games = [labelled([{}] * 4, outcome=outcome) for outcome in ("breakdown", "deal", "abandoned")]
    risks = [0.5, 0.2, 0.5, 0.9], [0.7, 0.5, 0.5, 0.1], [0.9] * 4
    readings = [[reading(risk=risk, warn=risk > 0.6) for risk in own] for own in risks]
    own = Scores(games, readings)
    assert scores.aucs(games, readings) == [0, 0.5, 1, 0.5]
    assert scores.aucs(games[1:], readings[1:]) is None
    assert (own.totals(scores.BREAKDOWNS_WARNED), own.totals(scores.DEALS_WARNED)) == ([0, 1], [1, 1])
    assert own.value(scores.LOG_LOSS) == pytest.approx(-math.log(0.5**4 * 0.2 * 0.3 * 0.9**2) / 8)
