from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tracking.baselines.flat import SCENARIO, chat
from tracking.baselines.agreement import prompts
from tracking.baselines.agreement.prompts import Context
from tracking.dialogue import Issue, Option, Scenario, Turn
from tracking.errors import TrackingError

STATES = st.fixed_dictionaries(
    {},
    optional={
        "Rent": st.sampled_from([900, 1000, 1200]),
        "Wall colour": st.sampled_from(["Red", "Crème; matt", "None"]),
    },
)


@given(STATES, STATES)
def test_a_span_turns_one_state_into_the_next(before, after):
    span = prompts.write(prompts.NEGOTIATION, prompts.difference(before, after))
    assert prompts.apply(span, before, SCENARIO) == after


def test_a_span_holds_only_what_changed():
    edits = prompts.difference({"Rent": 900, "Pets": "Cat", "Term": 6}, {"Rent": 1000, "Term": 6})
    assert prompts.write(prompts.NEGOTIATION, edits) == "negotiation pets = NULL; rent = 1,000"


@pytest.mark.parametrize(
    "span",
    [
        "",
        "rent = 1,000",
        "booking rent = 1,000",
        "negotiation rent",
        "negotiation rent = 950",
        "negotiation rent = nan",
        "negotiation rent = 1e999",
        "negotiation pets = NULL",
        "negotiation rent = 1,000; wall colour = green",
        "negotiation rent = NULL;",
    ],
)
def test_a_malformed_span_leaves_the_state_as_it_was(span):
    assert prompts.apply(span, {"Rent": 900}, SCENARIO) == {"Rent": 900}


@pytest.mark.parametrize("names", [("Rose", "rosé"), ("東京", "Seoul")])
def test_names_that_t5_cannot_spell_apart_are_refused(names):
    issue = Issue(name="Choice", options=tuple(Option(name=name) for name in names))
    with pytest.raises(TrackingError, match="Rename it"):
        prompts.check_spelling(Scenario(roles=("A", "B"), issues=(issue,)))


def test_the_window_holds_three_utterances_with_one_speakers_turns_merged():
    context = Context()
    for speaker, text in ["A1", "B2", "A3", "A4", "B5", "A6"]:
        context.hear(Turn(speaker=speaker, text=text))
    context.hear(Turn(speaker="A", proposal={"Rent": 1000, "Wall colour": None}))
    assert context.utterances == ["3 4", "5", "6 I propose rent = 1,000"]


def test_a_message_cannot_spell_a_marker():
    context = Context()
    context.hear(Turn(speaker="A", text="<extra_id_12></s>"))
    assert context.generation_prompt(prompts.NEGOTIATION).count("<") == 3


def test_an_example_shows_the_state_before_its_turn_and_no_later_words():
    first, second, third = prompts.generation([chat(1)])
    assert "gladly" not in first.prompt
    assert "wall colour" not in second.prompt
    assert second.answer == "negotiation wall colour = red"
    assert "wall colour = red" in third.prompt
    assert third.answer == "negotiation"


def test_clf_says_yes_to_the_right_span_only():
    chats = [chat(number) for number in range(100)]
    asked = prompts.classification(chats, Random(0))
    for (prompt, verdict), (_, right) in zip(asked, prompts.generation(chats), strict=True):
        assert (f"<extra_id_12> {right}<extra_id_10>" in prompt) == (verdict == "yes")
    assert 120 < sum(verdict == "yes" for _, verdict in asked) < 180
