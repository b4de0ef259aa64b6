"""A trained T5 as the reader of agreements, in live games and in its own test."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tracking.baselines.agreement import spans
from tracking.baselines.agreement.context import Context
from tracking.baselines.agreement.data import same_values
from tracking.baselines.agreement.model import T5
from tracking.baselines.agreement.runs import RUN_FILE, Run
from tracking.dialogue import Scenario, Turn, Value
from tracking.errors import TrackingError

Job = tuple[Scenario, Sequence[Turn], dict[str, Any] | None]
Result = tuple[list[dict[str, Value]], dict[str, Any]]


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
        """For each job, the agreed state after each new turn, and the state to go on from."""
        return advance(self._t5, jobs)


def advance(t5: T5, jobs: Sequence[Job]) -> list[Result]:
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
