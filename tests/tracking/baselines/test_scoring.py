import pytest

from tests.tracking.baselines.flat import SCENARIO, chat
from tracking.baselines.agreement import evaluation, runs
from tracking.corpora.folder import bucket
from tracking.corpora.gpt_negochat import Act
from tracking.dialogue import Dialogue, Turn

RENT, RED = Act("offer", "Rent", 900), Act("offer", "Wall colour", "Red")
ACCEPT, REJECT = Act("accept"), Act("reject")


@pytest.mark.parametrize(
    ("script", "agreed"),
    [
        ([("Tenant", RENT), ("Tenant", RED), ("Landlord", ACCEPT)], {"Rent": 900, "Wall colour": "Red"}),
        ([("Tenant", RENT), ("Tenant", Act("offer", "Rent", 1000)), ("Landlord", ACCEPT)], {"Rent": 1000}),
        ([("Tenant", RENT), ("Landlord", ACCEPT), ("Landlord", REJECT)], {"Rent": 900}),
        ([("Tenant", RENT), ("Tenant", ACCEPT)], {}),
        ([("Tenant", RENT), ("Landlord", RED), ("Landlord", REJECT), ("Tenant", ACCEPT)], {}),
        ([("Tenant", Act("offer", "Rent")), ("Landlord", ACCEPT)], {}),
    ],
)
def test_the_oracle_follows_algorithm_1(script, agreed):
    dialogue = Dialogue(id=0, scenario=SCENARIO, turns=[Turn(speaker=who, text="") for who, _ in script])
    states = list(evaluation.oracle(dialogue, [[act] for _, act in script]))
    assert (states[0], states[-1]) == ({}, agreed)


def test_joint_f1_gives_each_turn_partial_credit():
    read = [{}, {"Wall colour": "Red", "Rent": 900}, {}]
    accuracy, f1 = evaluation.joint_scores([chat(1)], [read])
    assert accuracy.value == pytest.approx(1 / 3)
    assert f1.value == pytest.approx((1 + 2 / 3 + 0) / 3)


def test_intervals_resample_dialogues_and_not_turns():
    assert evaluation.mean_over_turns([[1] * 300, [0] * 100]) == (0.75, 0, 1)


def test_acts_match_in_any_order_but_values_must_match():
    assert evaluation.same_acts("offer rent = 900;reject", "reject; offer rent = 900")
    assert not evaluation.same_acts("reject; offer rent = 1,000", "reject; offer rent = 900")


@pytest.mark.parametrize("fold", range(3))
def test_a_split_keeps_its_parts_apart_and_nests_its_fractions(fold):
    chats = [chat(number) for number in range(90)]
    training, validation, test = runs.split(chats, fold)
    assert sorted(dialogue.id for dialogue in training + validation + test) == list(range(90))
    assert test == [dialogue for dialogue in chats if bucket(dialogue, 3) == fold]
    assert len(validation) == round(0.15 * (90 - len(test)))
    half = training[: round(len(training) / 2)]
    assert runs.split(chats[::-1], fold, percent=50)[:2] == (half, validation)
