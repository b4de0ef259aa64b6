"""A stretch of text that refers to an issue, or to one of its values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Context:
    """What the talks so far add to a message. It settles bare numbers, everyday words and pronouns."""

    topic: Mapping[int, int | None] = field(default_factory=dict)
    """Each issue under discussion, with the place last named for it, if any."""
    speaker: int | None = None
    """The position of the speaker's role."""
    standing: Mapping[int, int] = field(default_factory=dict)
    """For each issue, a place that some side stands by."""
    settled: Collection[int] = ()
