"""Acts and words, on the kinds of turn in the paper's Tables 2 and 6."""

import pytest

from tests.tracking.baselines.breakdown.chats import dialogue
from tracking.baselines.breakdown.data import example


def tags(*moves, **options):
    return " ".join(tag.strip("<>") for tag in example(dialogue(*moves), **options).acts)


@pytest.mark.parametrize(
    ("text", "acts"),
    [
        ("Good  Morning!", "greet"),
        ("A flat has come free. Would you want it", "inquire"),
        ("Rent is 900 with 2 rooms. Suits?", "propose inquire"),
        ("That deposit is too high.", "disagree"),
        ("Fine. Make it 850. Is that fine?", "agree propose inquire"),
        ("We can\N{RIGHT SINGLE QUOTATION MARK}t manage 3 rooms", "disagree propose"),
        ("okay, but not the attic", "disagree"),
        ("no problem", "agree"),
        ("hey, sounds good, 900?", "greet"),
        ("how about 900", "inquire"),
        ("900, sorry, will you?", "propose"),
        ("this notebook is yours, knowing that", ""),
    ],
)
def test_acts_follow_the_patterns_and_the_flow(text, acts):
    assert tags(f"a:{text}") == f"sep {acts or 'unk'} end"


def test_items_propose_in_deal_or_no_deal_alone():
    assert tags("a:the hats for me", items=True) == "sep propose end"
    assert tags("a:the hats for me") == "sep unk end"


def test_only_a_plain_answer_to_a_question_informs():
    assert tags("a:which floor", "b:the attic", "a:hm", "b:so?", "a:yes") == (
        "sep inquire sep inform sep unk sep inquire sep agree end"
    )


def test_one_speakers_messages_are_merged_before_the_flow_applies():
    moves = ("a:Hello", "a:I'd pay 1,200.50", "a:yes?", "b:Don't")
    assert tags(*moves) == "sep greet propose sep disagree end"
    assert (
        " ".join(example(dialogue(*moves)).words) == "<sep> hello i 'd pay 1,200.50 yes ? <sep> do n't <end>"
    )


def test_a_proposal_is_rejected_once_whether_or_not_the_format_says_so():
    wanted = "sep propose sep disagree propose end"
    assert tags("a:PROPOSE", "b:PROPOSE") == tags("a:PROPOSE", "a:PROPOSE") == wanted
    assert tags("a:PROPOSE", "b:REJECT", "b:PROPOSE") == wanted
    assert tags("a:PROPOSE", "b:REJECT", "a:PROPOSE") == "sep propose sep disagree sep propose end"


def test_the_flow_never_drops_a_formal_move():
    assert tags("a:ready?", "a:PROPOSE") == "sep inquire sep propose end"
