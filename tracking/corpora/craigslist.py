"""CraigslistBargain (He et al., 2018): the messages, the outcome and the signed price."""

from collections.abc import Iterator
from typing import Any

from tracking.corpora.folder import GroupedDialogue, locate
from tracking.corpora.labelled import Labels
from tracking.dialogue import Dialogue, Issue, Scenario, Turn
from tracking.errors import TrackingError
from tracking.files import blame, read_json
from tracking.spelling import fits, match_name

_SOURCE = "the parsed.json files linked from stanfordnlp.github.io/cocoa"
_LEAST_MESSAGES = 3
_ACTIONS = dict.fromkeys(
    ("message", "offer", "accept", "reject", "quit", "join", "leave", "typing", "eval"), ()
)
"""All that the publishers' software, cocoa, records."""


def read() -> Iterator[Dialogue]:
    """The dialogues of three messages or more, from every JSON file of the release."""
    labels, seen = Labels("craigslist"), set()
    for path in locate("craigslist*/**/*.json", _SOURCE):
        records = read_json(path)
        if not (records and isinstance(records, list)):
            raise TrackingError(f"{path} holds no list of dialogues. Get {_SOURCE}, and put it there.")
        for number, record in enumerate(records, 1):
            with blame(f"{path}, dialogue {number}"):
                dialogue = _parse(record)
            if len(dialogue.turns) >= _LEAST_MESSAGES and dialogue.id not in seen:
                seen.add(dialogue.id)
                labels.add_to(dialogue.id, dialogue.turns)
                yield dialogue


def _parse(record: dict[str, Any]) -> Dialogue:
    roles = [side["personal"]["Role"] for side in record["scenario"]["kbs"]]
    # The other events (offer, accept, reject, quit) give the outcome away.
    turns = [
        Turn(speaker=roles[int(event["agent"])], text=event["data"] or "")
        for event in record["events"]
        if match_name(event["action"], _ACTIONS, "a known action") == "message"
    ]
    reward = float((record["outcome"] or {}).get("reward") or 0)
    item = record["scenario"]["kbs"][0]["item"]
    listed = round(float(item["Price"]))
    price = Issue(name="Price", min=listed // 10, max=2 * listed, unit="dollars")
    scenario = Scenario(roles=("buyer", "seller"), issues=(price,))
    deal = {"Price": (record["outcome"].get("offer") or {}).get("price")} if reward else {}
    return GroupedDialogue(
        id=record["uuid"],
        group=item["Title"],
        scenario=scenario,
        turns=turns,
        outcome="deal" if reward else "breakdown",
        signed=deal if deal and fits(scenario, deal) else None,
    )
