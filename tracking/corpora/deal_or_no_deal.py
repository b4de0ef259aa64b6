"""Deal or No Deal (Lewis et al., 2017): the messages, the outcome and the signed deal."""

import hashlib
import re
from collections.abc import Iterator

from tracking.corpora.folder import locate
from tracking.corpora.labelled import Labels
from tracking.dialogue import Dialogue, Issue, Scenario, Turn
from tracking.errors import TrackingError
from tracking.files import blame, read_lines
from tracking.spelling import match_name

_SOURCE = "src/data/negotiate/data.txt from github.com/facebookresearch/end-to-end-negotiator"
_ROLES = ("first", "second")
_ITEMS = ("Books", "Hats", "Balls")
_SIDES = dict.fromkeys(("YOU", "THEM"), ())


def read() -> Iterator[Dialogue]:
    """Each dialogue once, though the file lists most from both sides. Disconnects are left out."""
    [path] = locate("deal-or-no-deal/data.txt", _SOURCE)
    labels, seen = Labels("deal-or-no-deal"), set()
    for number, line in read_lines(path):
        with blame(f"{path}, line {number}"):
            dialogue = _parse(line)
        if dialogue.id not in seen and dialogue.outcome != "abandoned":
            seen.add(dialogue.id)
            labels.add_to(dialogue.id, dialogue.turns)
            yield dialogue
    if not seen:
        raise TrackingError(f"{path} holds no finished dialogue. Get {_SOURCE}, and put it there.")


def _parse(line: str) -> Dialogue:
    """A line is six numbers for one side, the chat, the selection and outcome, and six for the other."""
    chat, selection, ending = line.partition("<selection>")
    if not selection:
        raise ValueError("no <selection>")
    words = chat.split()
    messages = [message.strip().partition(":") for message in " ".join(words[6:]).split("<eos>")[:-1]]
    speakers = [match_name(side, _SIDES, "a known speaker") for side, _, _ in messages]
    turns = [
        Turn(speaker="first" if speaker == speakers[0] else "second", text=text.strip())
        for speaker, (_, _, text) in zip(speakers, messages, strict=True)
    ]
    sides = sorted([words[:6], ending.split()[-6:]])
    if not all(len(side) == 6 and "".join(side).isdigit() for side in sides):
        raise ValueError("a line begins and ends with six numbers; this one is cut short, or not of data.txt")
    key = hashlib.sha256(repr((sides, [turn.text for turn in turns])).encode()).hexdigest()[:16]
    if "disconnect" in ending:
        outcome = "abandoned"
    elif "disagree" in ending or "no agreement" in ending:
        outcome = "breakdown"
    elif "agree" in ending.split():
        outcome = "deal"
    else:
        raise ValueError(f"the ending {ending.strip()!r:.80} has none of agree, disagree and disconnect")
    counts = dict(zip(_ITEMS, map(int, words[:6:2]), strict=True))
    scenario = Scenario(roles=_ROLES, issues=tuple(Issue(name=item, split=n) for item, n in counts.items()))
    dialogue = Dialogue(id=key, scenario=scenario, turns=turns, outcome=outcome)
    if outcome == "deal":
        mine, theirs = _ROLES if speakers[:1] == ["YOU"] else _ROLES[::-1]
        taken = zip(counts.items(), map(int, re.findall(r"item\d=(\d+)", ending)), strict=True)
        dialogue.signed = {item: {mine: own, theirs: count - own} for (item, count), own in taken}
    return dialogue
