"""The project's model-written chats, in `labels/written`. A file looks like this:

    labels agreed offers disclosures      which labels every message of the file has; also `tones`
    scenario van {"roles": [...], ...}    the scenario of the chats below; `scenario van` alone reuses one
    # van-1 deal                          a chat's id, and its outcome if it has one
    # 886d9792 breakdown after 6          goes on from that many messages of a real JobInterview chat
    1 900, and I keep 2 tyres? || offer Price=900; Tyres=2/2
    2 ok on the price || agree Price=900; tone assent
    2 /propose Price=900; Tyres=0/4
    1 /reject

A turn begins with its role's number. Its labels are `offer`, `agree`, `wants` and `refuses` with a value;
`withdraw`, `high` and `low` with an issue; `range Price=800..` and `holds ore=1..`; and `tone`. A label
with no verb has that of the one before it. A split's value is the first role's share and the second's.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tracking.corpora.folder import LABELS, GroupedDialogue
from tracking.corpora.labelled import Labels
from tracking.dialogue import TONES, Dialogue, Scenario, Tone, Turn, Value
from tracking.files import blame, read_dialogues, read_lines, read_text
from tracking.spelling import match_name, spelled_terms

_VERBS = ("offer", "agree", "withdraw", "wants", "refuses", "range", "high", "low", "holds", "tone")
_JOB_OFFER = "jobinterview"


class WrittenTurn(Turn):
    tone: Tone | None = None
    withdrawn: list[str] = []
    """The issues on which the speaker takes back an agreement, or an offer of their own."""


def read(real_chats: Iterable[Dialogue] = ()) -> Iterator[Dialogue]:
    """A chat that goes on from a real one is left out unless that one is given."""
    return read_files(sorted(LABELS.glob("written/*.txt")), {str(chat.id): chat for chat in real_chats})


def plain_talk(held_out: bool = True) -> list[Dialogue]:
    """Short exchanges that any person reads one way. Never train on them, and tune only on the odd ones.

    An id is the kind of talk, a hyphen and a number.
    """
    chats = read_files([LABELS / "plain-talk.txt"], {})
    return [chat for chat in chats if (str(chat.id)[-1] in "02468") == held_out]


def flat() -> list[Dialogue]:
    """Chats in a scenario that no corpus has. Never train or tune on them."""
    return read_dialogues(LABELS / "written-flat.jsonl", labels=True)


def endings() -> list[Dialogue]:
    """JobInterview breakdowns and hard-won deals. Never train or tune on them."""
    return read_dialogues(LABELS / "written-endings.jsonl", labels=True)


def read_files(paths: list[Path], real_chats: Mapping[str, Dialogue]) -> Iterator[Dialogue]:
    scenarios = {_JOB_OFFER: Labels(_JOB_OFFER).scenario}
    for path in paths:
        for name, definition in re.findall(r"^scenario (\S+) (\{.*)$", read_text(path), re.MULTILINE):
            with blame(f"{path}, scenario {name}"):
                scenarios[name] = Scenario.model_validate_json(definition)
    for path in paths:
        chats: list[Dialogue] = []
        for number, line in read_lines(path):
            kind, *words = line.split()
            with blame(f"{path}, line {number}"):
                if kind == "labels":
                    labels = words
                elif kind == "scenario":
                    name = words[0]
                elif kind == "#":
                    key, outcome, _, opening = (*words, "", "", "")[:4]
                    group = key if name in (_JOB_OFFER, "catan") else name  # Others are held out whole.
                    chat = GroupedDialogue(
                        id=key, scenario=scenarios[name], turns=[], outcome=outcome or None, group=group
                    )
                    if opening and key in real_chats:
                        real = real_chats[key].turns[: int(opening)]
                        chat.turns += [Turn(speaker=turn.speaker, text=turn.text) for turn in real]
                    if not opening or key in real_chats:
                        chats.append(chat)
                else:
                    chat.turns.append(_turn(chat, line, labels))
        yield from chats


def _turn(chat: Dialogue, line: str, labels: Collection[str]) -> Turn:
    said, _, written_labels = line.partition(" || ")
    role, text = said.strip().split(maxsplit=1)
    scenario = chat.scenario
    speaker = scenario.roles[int(role) - 1]
    if text == "/reject":
        turn = WrittenTurn(speaker=speaker, reject=True)
    elif text.startswith("/propose "):
        terms = (_term(scenario, term) for term in text.removeprefix("/propose ").split(";"))
        turn = WrittenTurn(speaker=speaker, proposal=dict(terms))
    else:
        turn = WrittenTurn(speaker=speaker, text=text, tone="neutral" if "tones" in labels else None)
    turn.agreed = dict(chat.turns[-1].agreed or {} if chat.turns else {}) if "agreed" in labels else None
    turn.offers = {} if "offers" in labels else None
    turn.disclosures = [] if "disclosures" in labels else None
    add_labels(scenario, turn, written_labels)
    return turn


def add_labels(scenario: Scenario, turn: WrittenTurn, labels: str) -> None:
    verb = ""
    for label in filter(str.strip, labels.split(";")):
        first, _, rest = label.strip().partition(" ")
        verb, about = (first, rest) if first in _VERBS else (verb, label.strip())
        if verb == "tone" and about in TONES:
            turn.tone = about
        elif verb == "offer" and turn.offers is not None:
            turn.offers.update([_term(scenario, about)])
        elif verb == "agree" and turn.agreed is not None:
            turn.agreed.update([_term(scenario, about)])
        elif verb == "withdraw" and turn.agreed is not None:
            turn.withdrawn.append(_issue(scenario, about))
            turn.agreed.pop(turn.withdrawn[-1], None)
        elif verb in ("wants", "refuses", "range", "high", "low", "holds") and turn.disclosures is not None:
            turn.disclosures.append(_disclosure(scenario, verb, about))
        else:
            raise ValueError(f"{label.strip()!r} is not one of this file's labels")


def _disclosure(scenario: Scenario, verb: str, about: str) -> dict[str, Any]:
    name, _, value = about.partition("=")
    if verb == "holds":
        least, most = value.split("..")
        return {"issue": name, "kind": verb, "low": int(least), "high": int(most) if most else None}
    issue = _issue(scenario, name)
    if verb in ("high", "low"):
        return {"issue": issue, "kind": "priority", "level": verb}
    if verb == "range":
        low, high = (_term(scenario, f"{issue}={end}")[1] if end else None for end in value.split(".."))
        return {"issue": issue, "kind": "range", "low": low, "high": high}
    return {"issue": issue, "kind": verb, "value": _term(scenario, about)[1]}


def _issue(scenario: Scenario, name: str) -> str:
    return match_name(name.strip(), {issue.name: () for issue in scenario.issues}, "an issue")


def _term(scenario: Scenario, term: str) -> tuple[str, Value]:
    name, _, text = term.partition("=")
    name, text = _issue(scenario, name), text.strip()
    is_split = any(issue.split for issue in scenario.issues if issue.name == name)
    value: Value = dict(zip(scenario.roles, text.split("/"), strict=True)) if is_split else text
    return name, spelled_terms(scenario, {name: value}, "a label")[name] or 0
