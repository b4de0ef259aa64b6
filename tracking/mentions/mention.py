"""A stretch of text that refers to an issue, or to one of its values."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["issue", "value", "thing"]


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    """Token positions; the end is exclusive."""
    issue: int
    """The issue's position in the scenario."""
    kind: Kind
    """A "thing" is the subject of a yes-or-no issue ("a car"): its clause says whether it is had."""
    place: int | None = None
    """None for an issue, and for a value that the scenario does not allow. For a thing, the "yes"."""
