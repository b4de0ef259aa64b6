"""Dialogues in, readings out. Live games, `track` and `evaluate` all go through `advance`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tracking import settings
from tracking.breakdown.acts import Flow
from tracking.breakdown.alarm import Alarm
from tracking.dialogue import Dialogue, Reading, Scenario, Turn
from tracking.files import digest

State = dict[str, Any]
"""Plain JSON of a bounded size. It is only good for the `Tracker.version` that made it."""

Job = tuple[Scenario, Sequence[Turn], State | None]

_EMPTY_BOARD: dict[str, Any] = {"agreed": {}}


class Tracker:
    """Reads dialogues turn by turn. It keeps nothing between calls, so threads may share one."""

    def __init__(self, *, _board: bool = True) -> None:
        from tracking.agreement.choice import Readers
        from tracking.breakdown.model import load

        weights, device = settings.weights("breakdown"), settings.device()
        self._model = load(weights, device)
        self._board = Readers(device) if _board else None
        board = self._board.version if self._board else "no-board"
        self._version = f"code-{digest(_sources())}.{board}.breakdown-{digest([weights])}"

    @property
    def version(self) -> str:
        """Changes whenever the code or the weights do."""
        return self._version

    def read(self, dialogues: Iterable[Dialogue]) -> list[list[Reading]]:
        """For each dialogue, one reading a turn."""
        jobs = [(dialogue.scenario, dialogue.turns, None) for dialogue in dialogues]
        return [readings for readings, _ in advance(self, jobs)]


def without_board() -> Tracker:
    """For a server whose encoder is missing: it reads the risk, and leaves the board empty."""
    return Tracker(_board=False)


def has_board(tracker: Tracker) -> bool:
    return tracker._board is not None


class _Memory(BaseModel):
    board: State | None = None
    flow: Flow = Flow()
    alarm: Alarm = Alarm()


def advance(tracker: Tracker, jobs: Sequence[Job]) -> list[tuple[list[Reading], State]]:
    """Reads each job's new turns on from its state (None at the start), and returns the new state too."""
    memories = [_Memory.model_validate(state or {}) for _, _, state in jobs]
    runs = [(scenario, turns, m.board) for (scenario, turns, _), m in zip(jobs, memories, strict=True)]
    boards = tracker._board.advance(runs) if tracker._board else {}
    windows = [m.flow.hear(turn) for (_, turns, _), m in zip(jobs, memories, strict=True) for turn in turns]
    risks = iter(tracker._model.risks(windows))
    threshold = float(tracker._model.threshold)

    results = []
    for n, ((_, turns, _), memory) in enumerate(zip(jobs, memories, strict=True)):
        rows, memory.board = boards.get(n, ([_EMPTY_BOARD] * len(turns), None))
        readings = []
        for row in rows:
            risk = next(risks)
            readings.append(Reading(**row, breakdown=risk, warn=memory.alarm.hear(risk, threshold)))
        results.append((readings, memory.model_dump(mode="json")))
    return results


def _sources() -> list[Path]:
    return sorted(Path(__file__).parent.rglob("*.py"))
