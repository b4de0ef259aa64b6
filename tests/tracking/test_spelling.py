"""Roles, issues and values as people write them."""

import json
import re

import pytest

from tracking import Dialogue, Tracker, Turn
from tracking.errors import TrackingError
from tracking.files import read_dialogues

FLAT = {
    "roles": ["landlord", "tenant"],
    "issues": [
        {"name": "Rent", "min": 800, "max": 1400, "step": 50, "unit": "euros", "aliases": ["price"]},
        {"name": "Floor", "options": [{"name": "Ground"}, {"name": "Attic", "aliases": ["top floor"]}]},
        {"name": "Pet fee", "min": 0, "max": 2000, "step": 0.1},
        {"name": "Rooms", "options": [{"name": "2"}, {"name": "3"}]},
    ],
}


def record(speaker="tenant", **turn):
    return {"id": 1, "scenario": FLAT, "turns": [{"speaker": speaker, **turn}]}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *(({"Rent": rent}, {"Rent": 1200}) for rent in ("1,200", "1.200", "€1 200", "1200 Euros", "1.2e3")),
        *(({name: 1200}, {"Rent": 1200}) for name in ("rent", " RENT ", "Price")),
        *(({"Floor": floor}, {"Floor": "Attic"}) for floor in ("attic ", "Top  Floor")),
        ({"pet_fee": "3,50", "rooms": 2.0, "floor": None}, {"Pet fee": 3.5, "Rooms": "2", "Floor": None}),
    ],
)
def test_what_is_plain_is_read(written, meant):
    [turn] = Dialogue(**record(" TENANT", proposal=written)).turns
    assert (turn.speaker, turn.proposal) == ("tenant", meant)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"Rnet": 1200}, "'Rnet' is not one of the scenario's issues (Rent, Floor, Pet fee, Rooms)"),
        (
            {"Rent": 1225},
            "the scenario doesn't allow 1225 for Rent, which goes from 800 to 1400 in steps of 50",
        ),
        ({"Rent": float("nan")}, "the scenario doesn't allow nan for Rent"),
        ({"Rent": "cheap"}, "Rent: “cheap” is not one number"),
        ({"Pet fee": "1,200"}, "Pet fee: “1,200” could be 1200 or 1.2"),
        ({"Floor": "Cellar"}, "'Cellar' is not an option of Floor (Ground, Attic)"),
        ({"Rent": 800, "rent": 900}, "Rent is given twice"),
    ],
)
@pytest.mark.parametrize("field", ["proposal", "agreed", "offers"])
def test_the_rest_is_refused_by_name_and_line(tmp_path, field, written, cause):
    path = tmp_path / "chats.jsonl"
    path.write_text("\n" + json.dumps(record(**{field: written}, text=None if field == "proposal" else "ok")))
    with pytest.raises(TrackingError, match=re.escape(f"chats.jsonl, line 2: turns[0].{field}: {cause}")):
        read_dialogues(path, labels=True)


def test_labels_are_read_as_proposals_are(tmp_path):
    path = tmp_path / "chats.jsonl"
    labelled = record(text="ok", agreed={"rent": "1,200"}, offers={"FLOOR": "top floor"})
    path.write_text(json.dumps(labelled | {"outcome": "Deal"}))
    [dialogue] = read_dialogues(path, labels=True)
    [turn] = dialogue.turns
    assert (turn.agreed, turn.offers, dialogue.outcome) == ({"Rent": 1200}, {"Floor": "Attic"}, "deal")


def test_a_field_is_found_in_any_letter_case(tmp_path):
    rent = {"Name": "Rent", "MIN": 800, "Max": 1400, "Step ": 50, "Aliases": ["price"]}
    turns = [{"Speaker": "tenant", "Proposal": {"price": 1200}, "Agreed": "not a label"}]
    path = tmp_path / "chats.jsonl"
    scenario = {"roles": ["tenant"], "Issues": [rent]}
    path.write_text(json.dumps({"id": 1, "ID": "in another table", "Scenario": scenario, "Turns": turns}))
    [dialogue] = read_dialogues(path, labels=False)
    assert (dialogue.id, dialogue.scenario.issues[0].step) == (1, 50)
    assert dialogue.turns == [Turn(speaker="tenant", proposal={"Rent": 1200})]


def test_a_speaker_who_could_be_either_role_is_refused():
    with pytest.raises(ValueError, match="'AL' could be Al or al"):
        Dialogue(**record("AL", text="hi") | {"scenario": {"roles": ["Al", "al"]}})


def test_the_tracker_reads_turns_that_were_added_later_in_the_same_way(untrained):
    tracker, dialogue = Tracker(), Dialogue(**record(proposal={"rent": "1,200"}))
    dialogue.turns.append(Turn(speaker="Landlord", proposal={"RENT": 1200}))
    dialogue.turns.append(Turn(speaker="tenant", proposal={"Car": 1}, off_scenario=True))
    offers = tracker.read([dialogue])[0][2].put_forward
    assert [(o.speaker, o.issue, o.value) for o in offers] == [
        ("tenant", "Rent", 1200),
        ("landlord", "Rent", 1200),
    ]
    dialogue.turns[-1].off_scenario = False
    with pytest.raises(ValueError, match=r"turns\[2\].proposal: 'Car' is not one of"):
        tracker.read([dialogue])
