"""STAC's Catan chats (Asher et al., 2016), with the revealed resources labelled by Perret et al. (2014)."""

import ast
import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field
from typing_extensions import TypedDict  # pydantic takes the standard one only from Python 3.12

from tracking.corpora.folder import LABELS, locate
from tracking.dialogue import Dialogue, Scenario, Turn
from tracking.errors import TrackingError
from tracking.files import blame, read_json, read_lines
from tracking.spelling import match_name

RESOURCES = ("clay", "ore", "sheep", "wheat", "wood")
QUESTION_ANSWER = "Question_answer_pair"
QUESTION_ELABORATION = "Q_Elab"
LABELLED_GAMES = frozenset(
    [*(f"s1-league1-game{number}" for number in range(1, 6)), "s1-league2-game1", "s1-league2-game2"]
)

_RELATIONS = dict.fromkeys(
    (
        *(QUESTION_ANSWER, QUESTION_ELABORATION, "Acknowledgement", "Alternation", "Background"),
        *("Clarification_question", "Comment", "Conditional", "Continuation", "Contrast", "Correction"),
        *("Elaboration", "Explanation", "Narration", "Parallel", "Result"),
    ),
    (),
)
_CHATS = "data/stac from github.com/chuyuanli/Seq2Seq-DDP"
_LABELS = "attelo/res/choas.txt from github.com/jrmyp/zeno"


class Holds(TypedDict):
    """The speaker has from `low` to `high` of a resource. A `high` of None is open."""

    issue: str
    kind: Literal["holds"]
    low: int
    high: int | None


class Link(NamedTuple):
    """A discourse relation between two turns, counted from 0. An answer is its question's `target`."""

    kind: str
    source: int
    target: int


class Chat(NamedTuple):
    dialogue: Dialogue
    """One turn a segment."""
    game: str
    links: list[Link]
    labels: list[list[Holds] | None]
    """For each turn, what it reveals, by resource name; or None where it is unlabelled."""


class _Segment(BaseModel):
    speaker: str
    text: str


class _Relation(BaseModel):
    type: str
    x: int
    y: int


class _Record(BaseModel):
    id: str
    edus: list[_Segment] = Field(min_length=1)
    relations: list[_Relation]


class _Block(NamedTuple):
    text: str
    question: str | None
    label: list[Holds]


def read() -> Iterator[Chat]:
    """Each dialogue once, though the files repeat some under other ids."""
    paths = [locate(f"stac/{part}.json", _CHATS)[0] for part in ("train", "dev", "test")]
    blocks = defaultdict(list)
    for block in _read_blocks(locate("stac/choas.txt", _LABELS)[0]):
        blocks[block.text].append(block)
    seen, ids = set(), set()
    for path in paths:
        for place, record in _read_records(path):
            content = tuple((segment.speaker, segment.text) for segment in record.edus)
            if content in seen:
                continue
            with blame(place):
                chat = _chat(f"{path.stem}/{record.id}", record, blocks)
            if chat.dialogue.id in ids:
                raise TrackingError(f"{place}: an earlier dialogue of this file has the id {record.id!r} too")
            seen.add(content)
            ids.add(chat.dialogue.id)
            yield chat


def published() -> list[Dialogue]:
    """Those with labels by Perret et al., on their turns. One game's few were probably made for another."""
    chats = [
        chat
        for chat in read()
        if chat.game != "s1-league2-game2" and any(own is not None for own in chat.labels)
    ]
    for chat in chats:
        for turn, label in zip(chat.dialogue.turns, chat.labels, strict=True):
            turn.disclosures = None if label is None else list(map(dict, label))
    return [chat.dialogue for chat in chats]


def model_labelled() -> list[Dialogue]:
    """The other games. The labels read "brick" as clay and "grain" as wheat, so the text is changed."""
    labels = read_json(LABELS / "stac.json")
    dialogues = [c.dialogue for c in read() if c.game not in LABELLED_GAMES and c.dialogue.id in labels]
    for dialogue in dialogues:
        for number, turn in enumerate(dialogue.turns):
            turn.text = (turn.text or "").lower().replace("brick", "clay").replace("grain", "wheat")
            held = labels[dialogue.id].get(str(number), {}).items()
            turn.disclosures = [
                {"issue": n, "kind": "holds", "low": low, "high": high} for n, (low, high) in held
            ]
    return dialogues


def _read_records(path: Path) -> Iterator[tuple[str, _Record]]:
    lines = list(read_lines(path))
    if not lines:
        raise TrackingError(f"{path} holds no dialogue. Get {_CHATS}, and put it there.")
    for number, line in lines:
        place = f"{path}, line {number}"
        with blame(place):
            try:
                record = _Record.model_validate(json.loads(line))
            except json.JSONDecodeError as error:
                raise TrackingError(
                    f"{place}: not valid JSON ({error.msg}); each line must hold one whole dialogue"
                ) from error
        yield place, record


def _chat(name: str, record: _Record, blocks: dict[str, list[_Block]]) -> Chat:
    turns = [Turn(speaker=segment.speaker, text=segment.text.strip()) for segment in record.edus]
    scenario = Scenario(roles=tuple(dict.fromkeys(turn.speaker for turn in turns)), resources=RESOURCES)
    links = [Link(match_name(r.type, _RELATIONS, "a known relation"), r.x, r.y) for r in record.relations]
    for link in links:
        if not (0 <= link.source < len(turns) and 0 <= link.target < len(turns)):
            raise ValueError(f"a relation joins {link.source} to {link.target}, of {len(turns)} segments")
    game = record.id.rsplit("_", 1)[0]
    labels: list[list[Holds] | None] = [None] * len(turns)
    if game in LABELLED_GAMES:
        keys = [_key(segment.text) for segment in record.edus]
        for number, key in enumerate(keys):
            asked = [link.source for link in links if link.kind == QUESTION_ANSWER and link.target == number]
            labels[number] = _label(blocks.get(key, []), [keys[at] for at in asked])
    return Chat(Dialogue(id=name, scenario=scenario, turns=turns), game, links, labels)


def _key(text: str) -> str:
    """The form in which the two kinds of file are joined."""
    return unicodedata.normalize("NFKC", text).strip()


def _label(blocks: Sequence[_Block], questions: Sequence[str]) -> list[Holds] | None:
    """What the blocks with a segment's text agree on, or failing that, those that answer its question."""
    for fitting in (blocks, [block for block in blocks if block.question in questions]):
        if fitting and all(block.label == fitting[0].label for block in fitting):
            return [holds.copy() for holds in fitting[0].label]
    return None


def _read_blocks(path: Path) -> Iterator[_Block]:
    """A block ends on the line after its label, which says whether the authors' rules were right."""
    lines: list[tuple[int, str]] = []
    number = 0
    for number, line in read_lines(path):
        if lines and lines[-1][1].startswith("Anno says"):
            if line.strip().lower() not in ("true", "false"):
                raise TrackingError(f"{path}, line {number}: expected True or False after the label")
            yield _block(path, lines)
            lines = []
        else:
            lines.append((number, _key(line)))
    if lines:
        raise TrackingError(f"{path}, line {lines[0][0]}: no 'Anno says' and True or False end this block")
    if not number:
        raise TrackingError(f"{path} holds no label. Get {_LABELS}, and put it there.")


def _block(path: Path, lines: Sequence[tuple[int, str]]) -> _Block:
    match [line for _, line in lines]:
        case [text, rule, label] if rule.startswith("Rule says"):
            question = None
        case [text, "Is answer to :", question, rule, label] if rule.startswith("Rule says"):
            pass
        case _:
            raise TrackingError(
                f"{path}, line {lines[0][0]}: expected a segment, perhaps 'Is answer to :' and a question, "
                "then 'Rule says' and 'Anno says', each on a line of its own"
            )
    with blame(f"{path}, line {lines[-1][0]}"):
        return _Block(text, question, _holdings(label.partition(":")[2].strip()))


def _holdings(written: str) -> list[Holds]:
    try:
        intervals = ast.literal_eval(written)
    except SyntaxError as error:
        raise ValueError("a label looks like {'ore': ('1', 'infinity')}") from error
    label = []
    for name, (low, high) in sorted(intervals.items()):
        holds = Holds(issue=name, kind="holds", low=int(low), high=None if high == "infinity" else int(high))
        if name not in RESOURCES:
            raise ValueError(f"{name!r} is not one of {', '.join(RESOURCES)}")
        if holds["low"] < 0 or (holds["high"] is not None and holds["high"] < holds["low"]):
            raise ValueError(f"{low} to {high} is no interval of counts")
        label.append(holds)
    return label
