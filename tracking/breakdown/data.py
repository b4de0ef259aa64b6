"""The corpora that the forecaster learns from, and their split by dialogue."""

from collections.abc import Iterable
from typing import Literal

from tracking.corpora import craigslist, deal_or_no_deal
from tracking.corpora.folder import bucket
from tracking.dialogue import Dialogue

Part = Literal["train", "validation", "test"]
_PARTS: tuple[Part, ...] = ("train", "train", "train", "validation", "test")

CREDITS = {
    "Deal or No Deal": "Lewis et al., 2017; CC BY-NC 4.0",
    "Craigslist": "He et al., 2018; see the publishers' terms at stanfordnlp.github.io/cocoa",
}


def read_corpora() -> dict[str, list[Dialogue]]:
    return {"Deal or No Deal": list(deal_or_no_deal.read()), "Craigslist": list(craigslist.read())}


def part_of(dialogues: Iterable[Dialogue], part: Part) -> list[Dialogue]:
    return [d for d in dialogues if d.turns and _PARTS[bucket(d, len(_PARTS))] == part]


def broke_down(dialogue: Dialogue) -> bool:
    return dialogue.outcome == "breakdown"
