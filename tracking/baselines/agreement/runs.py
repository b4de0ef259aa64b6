"""What a training run leaves in its folder, and where those folders are."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from tracking.baselines.agreement.spans import Agreed
from tracking.dialogue import Dialogue, Scenario
from tracking.files import blame, read_json

RUN_FILE = "run.json"
StopReason = Literal["early stopping", "epoch limit", "time limit"]


class Limits(NamedTuple):
    """Each holds for one run, and counts what the run did before it was resumed."""

    epochs: int | None = None
    minutes: float | None = None


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True)

    task: Literal["t5", "single-turn", "multiwoz"]
    model: str
    objective: str = "gen"
    multiwoz: bool = False
    fold: int | None = None
    """None keeps no dialogues for a test."""
    percent: int = 100
    seed: int = 0

    @property
    def name(self) -> str:
        parts = [Path(self.model).name, self.objective if self.task == "t5" else self.task]
        parts += ["multiwoz"] * self.multiwoz
        parts += [f"fold{self.fold}"] * (self.fold is not None)
        parts += [f"{self.percent}percent"] * (self.percent != 100)
        parts += [f"seed{self.seed}"] * (self.seed != 0)
        return "-".join(parts)


class Progress(BaseModel):
    steps: int = 0
    epochs: float = 0
    minutes: float = 0
    cpu_minutes: float = 0
    best_loss: float | None = None
    best_step: int = 0
    stale_epochs: int = 0
    stopped_by: StopReason | None = None


class Run(BaseModel):
    recipe: Recipe
    scenario: Scenario
    progress: Progress
    pretraining: Progress | None = None
    training_dialogues: int
    states: dict[str, list[Agreed]] = {}
    """By test dialogue, the state read after each turn."""
    acts: dict[str, list[str]] = {}
    """The same for the single-turn experiment's answers."""

    @classmethod
    def load(cls, folder: Path) -> "Run":
        with blame(str(folder / RUN_FILE)):
            return cls.model_validate(read_json(folder / RUN_FILE))

    def save(self, folder: Path) -> None:
        partial = folder / f"{RUN_FILE}.partial"
        partial.write_text(self.model_dump_json(), encoding="utf-8")
        partial.replace(folder / RUN_FILE)


def runs_folder(models: Path, own: Sequence[Dialogue] | None = None) -> Path:
    """A researcher's own dialogues get a folder by their content, so changed labels train afresh."""
    if own is None:
        return models / "baselines" / "gpt-negochat"
    digest = hashlib.sha256("".join(dialogue.model_dump_json() for dialogue in own).encode())
    return models / "baselines" / f"own-{digest.hexdigest()[:8]}"


def saved_runs(folder: Path) -> list[Run]:
    return [Run.load(path.parent) for path in sorted(folder.glob(f"*/{RUN_FILE}"))]
