"""Dialogues in, readings out. Live games, `track` and `evaluate` all go through `advance`."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tracking import settings
from tracking.agreement.board import Board
from tracking.agreement.reader import read_agreement
from tracking.breakdown.acts import Flow
from tracking.breakdown.alarm import Alarm
from tracking.dialogue import Dialogue, Reading, Scenario, Turn

State = dict[str, Any]
"""Plain JSON of a bounded size. It is only good for the `Tracker.version` that made it."""

Job = tuple[Scenario, Sequence[Turn], State | None]


class Tracker:
    """Reads dialogues turn by turn. It keeps nothing between calls, so threads may share one."""

    def __init__(self) -> None:
        from tracking.breakdown.model import load

        weights = settings.breakdown_weights()
        self._model = load(weights, settings.device())
        self._version = f"rules-{_digest(_sources())}.breakdown-{_digest([weights])}"

    @property
    def version(self) -> str:
        """Changes whenever the rules or the weights do."""
        return self._version

    def read(self, dialogues: Iterable[Dialogue]) -> list[list[Reading]]:
        """For each dialogue, one reading a turn."""
        jobs = [(dialogue.scenario, dialogue.turns, None) for dialogue in dialogues]
        return [readings for readings, _ in advance(self, jobs)]


class _Memory(BaseModel):
    board: Board
    flow: Flow = Flow()
    alarm: Alarm = Alarm()


def advance(tracker: Tracker, jobs: Sequence[Job]) -> list[tuple[list[Reading], State]]:
    """Reads each job's new turns on from its state (None at the start), and returns the new state too."""
    memories = [
        _Memory(board=Board.empty(scenario)) if state is None else _Memory.model_validate(state)
        for scenario, _, state in jobs
    ]
    windows = [
        memory.flow.hear(turn) for (_, turns, _), memory in zip(jobs, memories, strict=True) for turn in turns
    ]
    risks = iter(tracker._model.risks(windows))
    threshold = float(tracker._model.threshold)

    results = []
    for (scenario, turns, _), memory in zip(jobs, memories, strict=True):
        readings = []
        for agreed in read_agreement(scenario, turns, memory.board):
            risk = next(risks)
            readings.append(Reading(agreed=agreed, breakdown=risk, warn=memory.alarm.hear(risk, threshold)))
        results.append((readings, memory.model_dump(mode="json")))
    return results


def _sources() -> list[Path]:
    return sorted(Path(__file__).parent.rglob("*.py"))


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
