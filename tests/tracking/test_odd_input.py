"""Seeded fuzzing of the links, and of the readers of dialogues."""

import json
from random import Random

from tests.damage import damaged
from tests.tracking.scenarios import ALL, JOB, dialogue
from tracking import Tracker
from tracking.corpora import exported
from tracking.errors import TrackingError
from tracking.text.links import BLANK, vocabulary_of
from tracking.values import place_of, value_at

PIECES = [
    *("0", "1", "35", "0.5", "1e9", "1/0", "1,00", "99:99", "0th", "31st", "9" * 400, "0." + "0" * 400 + "1"),
    *("k", "%", "$", "-", ".", "/", "million", "hundred", "half", "point", "and a", "to", "not", "february"),
    *("\0", "\ud800", "\u202e", "\n", "\u00bd", "\u00b2", "\u0663", "\u2460", "\ufdfa", "<b>", "=A1"),
]


def test_any_text_is_linked_only_to_values_that_are_allowed():
    chance, found = Random(0), 0
    for scenario in ALL * 150:
        issue = chance.choice(scenario.issues)
        own = [issue.name, issue.unit or "", str(issue.max), *(option.name for option in issue.options)]
        pieces = [chance.choice(chance.choice([PIECES, PIECES, own])) for _ in range(chance.randint(1, 9))]
        words = vocabulary_of(scenario).read(chance.choice(["", " ", " "]).join(pieces), chance.randrange(2))
        for row, place, _ in (link for _, links in words for link in links if link.place != BLANK):
            named = scenario.issues[row]
            assert place_of(named, value_at(named, place, scenario.roles), scenario.roles) == place
            found += 1
    assert found > 100


def test_a_damaged_dialogue_is_tracked_or_refused_by_its_line(untrained, tmp_path):
    chat = dialogue(JOB, f"{JOB.roles[0]}: 35 in Sydney?", (JOB.roles[1], {"Salary": 30}))
    path, read = tmp_path / "chats.jsonl", []
    for content in damaged(chat.model_dump(mode="json", exclude_defaults=True) | {"outcome": "deal"}, 100):
        path.write_bytes(b"\n" + content)
        try:
            read += exported.read([path]).dialogues
        except TrackingError as error:
            assert "chats.jsonl, line 2" in str(error)
    assert len(read) > 10
    for chat, readings in zip(read, Tracker().read(read), strict=True):
        assert len(readings) == len(chat.turns)
        json.dumps([reading.model_dump() for reading in readings], allow_nan=False)
