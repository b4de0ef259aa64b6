"""The shares of a split issue, in proposals and labels."""

import json

import pytest
from pydantic import ValidationError

from tracking import Dialogue, TrackingError
from tracking.corpora.exported import read_labelled

WOOD = {"name": "Firewood", "aliases": ["logs"], "split": 3}
NIGHTS = {"name": "Nights", "min": 1, "max": 5}
SHARES = {"north": 2, "south": 1}


def written(issues, *turns):
    turns = [{"text": turn} if isinstance(turn, str) else turn for turn in turns]
    return {
        "id": "camp",
        "scenario": {"roles": ["north", "south"], "issues": issues},
        "turns": [{"speaker": ("north", "south")[n % 2], **turn} for n, turn in enumerate(turns)],
    }


def test_shares_are_matched_by_name():
    dialogue = Dialogue(**written([WOOD], {"proposal": {"LOGS": {"South ": "1", "north": 2.0}}}))
    assert json.dumps(dialogue.turns[0].proposal) == json.dumps({"Firewood": SHARES})
    assert Dialogue.model_validate_json(dialogue.model_dump_json()) == dialogue


@pytest.mark.parametrize(
    ("terms", "complaint"),
    [
        ({"Firewood": 2}, "Firewood needs a whole number for each of north and south"),
        ({"Firewood": {"north": 3}}, "which add up to 3"),
        ({"Firewood": {"north": 2, "south": 2}}, "which add up to 3"),
        ({"Firewood": {"north": 4, "south": -1}}, "whole number"),
        ({"Firewood": {"north": 1.5, "south": 1.5}}, "whole number"),
        ({"Firewood": {"north": 2, "south": True}}, "whole number"),
        ({"Firewood": {"north": 0, "North": 2, "south": 1}}, "whole number"),
        ({"Firewood": {"north": 2, "east": 1}}, "'east' is not a role"),
        ({"Nights": SHARES}, "Nights is not a split"),
    ],
)
def test_other_shares_are_refused(terms, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Dialogue(**written([WOOD, NIGHTS], {"proposal": terms}))


def test_labels_of_splits_are_checked(tmp_path):
    def labelled(agreed):
        path = tmp_path / "own.jsonl"
        path.write_text(json.dumps(written([WOOD, NIGHTS], {"text": "deal", "agreed": agreed})))
        return read_labelled([path], "agreement", print)[0].turns[0].agreed

    assert labelled({"logs": {"South": 1, "North": "2"}, "Nights": 2}) == {"Firewood": SHARES, "Nights": 2}
    with pytest.raises(TrackingError, match=r"line 1: turns\[0\].agreed: Firewood needs"):
        labelled({"Firewood": 2})
