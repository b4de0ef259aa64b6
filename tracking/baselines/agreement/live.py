"""A trained T5 as the reader of agreements, in live games and in its own test."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from tracking.baselines.agreement import spans
from tracking.baselines.agreement.context import Context
from tracking.baselines.agreement.data import same_values
from tracking.baselines.agreement.model import T5
from tracking.baselines.agreement.runs import RUN_FILE, Run
from tracking.dialogue import Scenario
from tracking.errors import TrackingError
from tracking.readers.board import Board
from tracking.readers.reader import Job, Result, State
from tracking.values import place_of


class T5Reader:
    """It keeps nothing between calls, so threads may share one."""

    def __init__(self, folder: Path, device: str) -> None:
        run = Run.load(folder) if (folder / RUN_FILE).is_file() else None
        if run is None or run.recipe.task != "t5":
            raise TrackingError(
                f"{folder} holds no T5 that tracks agreements. "
                "Give a folder that `train agreement --baseline t5` printed."
            )
        self._scenario = run.scenario
        self._t5 = T5(folder, device)
        self.version = f"t5-{_digest(folder)}"

    def fits(self, scenario: Scenario) -> bool:
        return same_values(scenario, self._scenario)

    def advance(self, jobs: Sequence[Job]) -> list[Result]:
        """T5 says what is agreed, and nothing of what is put forward."""
        results, read = [], advance(self._t5, [(s, turns, state and state["t5"]) for s, turns, state in jobs])
        for (scenario, turns, state), (states, context) in zip(jobs, read, strict=True):
            board, fields = Board.model_validate(state["board"] if state else {}), []
            for turn, agreed in zip(turns, states, strict=True):
                places = {
                    n: place_of(issue, agreed.get(issue.name)) for n, issue in enumerate(scenario.issues)
                }
                board.note(
                    scenario.roles.index(turn.speaker), {n: p for n, p in places.items() if p is not None}, {}
                )
                fields.append(board.show(scenario))
            results.append(Result(fields, {"t5": context, "board": board.model_dump(mode="json")}))
        return results


def advance(t5: T5, jobs: Sequence[Job]) -> list[tuple[list[spans.Agreed], State]]:
    """For each job, the agreed state after each new turn, and the state to go on from."""
    contexts = [Context.model_validate(state or {}) for _, _, state in jobs]
    readings: list[list[spans.Agreed]] = [[] for _ in jobs]
    # A turn's prompt holds the state before it, so a batch is one turn from each job.
    for number in range(max((len(turns) for _, turns, _ in jobs), default=0)):
        active = [index for index, (_, turns, _) in enumerate(jobs) if number < len(turns)]
        for index in active:
            contexts[index].hear(jobs[index][1][number])
        answers = t5.answer([contexts[index].generation_prompt(spans.NEGOTIATION) for index in active])
        for index, span in zip(active, answers, strict=True):
            contexts[index].agreed = spans.apply(span, contexts[index].agreed, jobs[index][0])
            readings[index].append(contexts[index].agreed)
    return [(read, context.model_dump(mode="json")) for read, context in zip(readings, contexts, strict=True)]


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
