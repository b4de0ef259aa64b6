"""CaSiNo (Chawla et al., 2021): campers divide food, water and firewood, which each has ranked."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tracking.corpora.folder import locate
from tracking.corpora.labelled import Labels
from tracking.dialogue import Dialogue, Issue, Scenario, Turn
from tracking.errors import TrackingError
from tracking.files import blame, read_json
from tracking.spelling import match_name

LEVELS = ("High", "Medium", "Low")

_SOURCE = "data/casino.json from github.com/kushalchawla/CaSiNo"
_BUTTONS = dict.fromkeys(("Submit-Deal", "Accept-Deal", "Reject-Deal", "Walk-Away"), ())
_ISSUES = tuple(Issue(name=name, split=3) for name in ("Food", "Water", "Firewood"))


class Camp(NamedTuple):
    dialogue: Dialogue
    """Its turns are the messages only, since the buttons give the outcome away."""
    levels: dict[str, dict[str, str]]
    """For each speaker, each issue's level."""


def read() -> Iterator[Camp]:
    [path] = locate("casino/casino.json", _SOURCE)
    records = read_json(path)
    if not isinstance(records, list):
        raise TrackingError(f"{path}: the file must hold a JSON list of dialogues")
    labels = Labels("casino")
    for number, record in enumerate(records, 1):
        with blame(f"{path}, dialogue {number}"):
            camp = _camp(record)
        labels.add_to(camp.dialogue.id, camp.dialogue.turns)
        yield camp


def _camp(record: dict[str, Any]) -> Camp:
    levels = {
        speaker: {about["value2issue"][level]: level for level in LEVELS}
        for speaker, about in record["participant_info"].items()
    }
    if any(own.keys() != {issue.name for issue in _ISSUES} for own in levels.values()):
        raise ValueError("value2issue must rank Food, Water and Firewood")
    dialogue = Dialogue(
        id=record["dialogue_id"], scenario=Scenario(roles=tuple(levels), issues=_ISSUES), turns=[]
    )
    submitted = None
    for entry in record["chat_logs"]:
        # Only the press of a button has `task_data`.
        text, speaker = entry["text"], match_name(entry["id"], dict.fromkeys(levels, ()), "a participant")
        text = match_name(text, _BUTTONS, "a known action") if entry.get("task_data") else text
        if text == "Submit-Deal":
            [other] = levels.keys() - {speaker}
            own, others = (entry["task_data"][side] for side in ("issue2youget", "issue2theyget"))
            submitted = {name: {speaker: int(own[name]), other: int(others[name])} for name in own}
        elif text == "Accept-Deal":
            dialogue.outcome, dialogue.signed = "deal", dict(submitted or {}) or None
        elif text == "Walk-Away":
            dialogue.outcome = "breakdown"
        elif text not in _BUTTONS:
            dialogue.turns.append(Turn(speaker=speaker, text=text))
    return Camp(dialogue, levels)
