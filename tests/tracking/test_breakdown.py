import pytest

from tests.tracking.scenarios import dialogue, scenario
from tracking.breakdown.acts import WINDOW_TURNS, constrain, match_acts
from tracking.breakdown.alarm import Alarm
from tracking.breakdown.evaluation import score
from tracking.breakdown.prefixes import windows_of
from tracking.dialogue import Reading

OPENING = ["a: hi", "b: hello", "a: how about 40?"]


def acts(*moves):
    return " ".join(windows_of(dialogue(scenario(), *moves))[-1])


def readings(tracker, *moves):
    return tracker.read([dialogue(scenario(), *moves)])[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Howdy", "greet"),
        ("There is a desk free in Lima. Are you keen?", "inquire"),
        ("It comes to 12 in all. Is that enough?", "propose inquire"),
        ("Okay. Say 14 then. Would you go along?", "agree propose inquire"),
        ("I can\N{RIGHT SINGLE QUOTATION MARK}t stretch to 14", "disagree propose"),
        ("fine, but not today", "disagree"),
        *((words, "agree") for words in ("no problem", "no probs", "no worries", "np", "k")),
        ("Would you take 12?", "inquire"),
        ("hello, ok, 12", "greet"),
        ("this nothingness is history", ""),
    ],
)
def test_acts_follow_the_flow(text, expected):
    assert constrain(match_acts(text)) == expected.split()


def test_an_answer_without_acts_informs():
    assert acts("a: where?", "b: Lima", "a: I see") == "sep inquire sep inform sep unk"


def test_one_speakers_messages_merge():
    assert acts("a: ok", "a: say 12", "a: well?") == acts("a: ok say 12 well?") == "sep agree propose inquire"


def test_formal_moves_always_count():
    assert acts(("a", {}), ("b", None), ("b", {})) == "sep propose sep disagree propose"
    assert acts(("a", {}), "b: why?", ("b", None)) == "sep propose sep inquire sep disagree"


def test_the_window_is_bounded():
    assert acts(*["a: 12", "b: no"] * 50).count("sep") == WINDOW_TURNS


def test_refusals_in_a_row_raise_the_risk_to_a_warning_and_assents_clear_it(tracker):
    refusals = ["b: no, too high", "a: I can't move", "b: not good enough", "a: no", "b: no deal"]
    heated = readings(tracker, *OPENING, *refusals)
    assert heated[-1].breakdown > heated[2].breakdown + 0.4
    assert heated[-1].warn
    calmed = readings(tracker, *OPENING, *refusals, "a: ok, 35", "b: great", "a: deal", "b: thanks")
    assert calmed[-1].breakdown < 0.25
    assert not calmed[-1].warn


def test_one_refusal_raises_the_risk_without_a_warning(tracker):
    *_, before, refused = readings(tracker, *OPENING, "b: no")
    assented = readings(tracker, *OPENING, "b: 40 works for me")[-1]
    assert assented.breakdown < before.breakdown < refused.breakdown
    assert not refused.warn


@pytest.mark.parametrize("exchange", [("I like trains", "me too"), ("how about 40?", "30?"), ("35?", "ok")])
def test_length_alone_is_no_risk(tracker, exchange):
    long = readings(tracker, *[f"a: {exchange[0]}", f"b: {exchange[1]}"] * 50)
    assert long[-1].breakdown == long[11].breakdown < 0.35
    assert not any(reading.warn for reading in long)


def test_the_warning_does_not_flicker():
    def warnings(*risks):
        alarm = Alarm()
        return "".join("!" if alarm.hear(risk, 0.5) else "." for risk in risks)

    assert warnings(0.9, 0.1, 0.9, 0.1) == "...."
    assert warnings(0.6, 0.6, 0.45, 0.45, 0.3, 0.6, 0.3, 0.3) == ".!!!!!!."
    assert warnings(0.6, 0.6, 0.1) == ".!."


def test_scores_use_the_reading_at_each_cut_and_only_timely_warnings():
    chat = dialogue(scenario(), *["a: x"] * 4)
    chats = [chat.model_copy(update={"outcome": outcome}) for outcome in ("breakdown", "deal")]
    risks = [[0.9, 0.1, 0.5, 0.9], [0.1, 0.9, 0.5, 0.1]]
    results = [
        [Reading(agreed={}, breakdown=risk, warn=n == 3 - k) for n, risk in enumerate(row)]
        for k, row in enumerate(risks)
    ]
    row = score("made up", chats, results)
    assert row.aucs == {0.5: 0.0, 0.75: 0.5, 1.0: 1.0}
    assert (row.breakdowns, row.deals) == ((0, 1), (1, 1))
