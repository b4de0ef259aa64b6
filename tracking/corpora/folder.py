"""Finds a corpus under DEALTABLE_CORPORA, and splits corpora by dialogue."""

import hashlib
from pathlib import Path

from tracking import settings
from tracking.dialogue import Dialogue
from tracking.errors import TrackingError

LABELS = Path(__file__).parent / "labels"


class GroupedDialogue(Dialogue):
    group: str
    """Dialogues of one group, such as those about one listing, always fall in the same part."""


def locate(pattern: str, source: str) -> list[Path]:
    """The corpus's files. `source` tells someone who lacks them where to get them."""
    folder = settings.corpora_folder()
    if folder is None:
        raise TrackingError(
            f"DEALTABLE_CORPORA is not set. Get {source}, put it in a folder as {pattern}, "
            "and set DEALTABLE_CORPORA to that folder."
        )
    if files := sorted(folder.glob(pattern)):
        return files
    raise TrackingError(f"{folder / pattern} is missing. Get {source}, and put it there.")


def bucket(dialogue: Dialogue, buckets: int) -> int:
    """A number from the id or group alone, so a dialogue keeps its part whatever else the corpus holds."""
    key = dialogue.group if isinstance(dialogue, GroupedDialogue) else str(dialogue.id)
    return int(hashlib.sha256(key.encode(errors="replace")).hexdigest(), 16) % buckets
