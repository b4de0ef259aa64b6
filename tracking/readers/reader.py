"""What the tracker asks of a reader."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from tracking.dialogue import Scenario, Turn

State = dict[str, Any]
"""Plain JSON of a bounded size. It is only good for the version that made it."""

Job = tuple[Scenario, Sequence[Turn], State | None]
"""A dialogue's new turns, and the state after its earlier ones, which is None at the start."""


class Result(NamedTuple):
    fields: list[dict[str, Any]]
    """For each new turn, the fields of its `Reading` that this reader fills in."""
    state: State


class Reader(Protocol):
    """It keeps nothing between calls, so threads may share one."""

    version: str

    def fits(self, scenario: Scenario) -> bool:
        """Whether it reads dialogues of this scenario."""

    def advance(self, jobs: Sequence[Job]) -> list[Result]:
        """A turn's fields must depend on no later turn, no label and no other job."""
