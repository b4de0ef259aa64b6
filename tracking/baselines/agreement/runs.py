"""What a run is trained and tested on, and what it leaves in its folder."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from random import Random
from typing import Any, Literal

from pydantic import BaseModel

from tracking.baselines.agreement.prompts import Agreed, check_spelling
from tracking.baselines.storage import JsonFile
from tracking.corpora import gpt_negochat
from tracking.corpora.folder import bucket
from tracking.dialogue import Dialogue, Scenario
from tracking.errors import TrackingError
from tracking.files import read_dialogues

RUN_FILE = "run.json"
FOLDS = 3
_VALIDATION_SHARE = 0.15

StopReason = Literal["early stopping", "epoch limit", "time limit"]


class Recipe(BaseModel, frozen=True):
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


class Run(JsonFile):
    recipe: Recipe
    scenario: Scenario
    progress: Progress
    pretraining: Progress | None = None
    training_dialogues: int
    states: dict[str, list[Agreed]] = {}
    """By test dialogue, the state read after each turn."""
    acts: dict[str, list[str]] = {}
    """The same for the single-turn experiment's answers."""


def runs_folder(models: Path, own: Sequence[Dialogue] | None = None) -> Path:
    """A researcher's own dialogues get a folder by their content, so changed labels train afresh."""
    if own is None:
        return models / "baselines" / "gpt-negochat"
    unread: Any = {"signed": True, "turns": {"__all__": {"off_scenario"}}}
    digest = hashlib.sha256("".join(dialogue.model_dump_json(exclude=unread) for dialogue in own).encode())
    return models / "baselines" / f"own-{digest.hexdigest()[:8]}"


def in_folds(dialogues: Sequence[Dialogue], folds: Collection[int | None]) -> list[Dialogue]:
    return [dialogue for dialogue in dialogues if bucket(dialogue, FOLDS) in folds]


def split(dialogues: Sequence[Dialogue], fold: int | None, percent: int = 100) -> tuple[list[Dialogue], ...]:
    """The training, validation and test parts, as in the paper's Appendix B.

    They are the same for every seed. A smaller percentage trains on the start of what a larger one does.
    """
    test = in_folds(dialogues, [fold])
    rest = sorted(in_folds(dialogues, set(range(FOLDS)) - {fold}), key=lambda dialogue: str(dialogue.id))
    if len(rest) < 2:
        raise TrackingError("Too few labelled dialogues: training and validation need at least one each.")
    if fold is not None and not test:
        raise TrackingError(f"Fold {fold} has no test dialogues. Add dialogues, or choose other --folds.")
    Random(0).shuffle(rest)
    held = max(1, round(len(rest) * _VALIDATION_SHARE))
    kept = max(1, round((len(rest) - held) * percent / 100))
    return rest[held : held + kept], rest[:held], test


def negochat() -> list[Dialogue]:
    """The full release also holds dialogues that have no labels."""
    dialogues = [d for d in gpt_negochat.read() if any(turn.agreed is not None for turn in d.turns)]
    if not dialogues:
        raise TrackingError("No file in gpt-negochat/data has labels. Keep the publishers' file names.")
    return dialogues


def own_dialogues(paths: Sequence[Path]) -> list[Dialogue]:
    dialogues: list[Dialogue] = []
    for path in paths:
        for dialogue in read_dialogues(path, labels=True):
            dialogues.append(dialogue)
            if fault := _fault(dialogue, dialogues[0].scenario):
                raise TrackingError(f"{path}, dialogue {dialogue.id}: {fault}")
    [(key, count)] = Counter(str(dialogue.id) for dialogue in dialogues).most_common(1)
    if count > 1:
        raise TrackingError(f"The id {key} is on {count} dialogues. Give each its own.")
    check_spelling(dialogues[0].scenario)
    return dialogues


def allowed_values(scenario: Scenario) -> dict[str, object]:
    """To compare scenarios by. Roles, aliases, units and order make no difference."""
    return {
        issue.name: {option.name for option in issue.options} or (issue.min, issue.max, issue.step or 1)
        for issue in scenario.issues
    }


def _fault(dialogue: Dialogue, first: Scenario) -> str | None:
    """Why T5 can't learn from the dialogue, if it can't."""
    for issue in dialogue.scenario.issues:
        if issue.split:
            return f"{issue.name} is a split, which T5 can't read. Train without --baseline."
    if allowed_values(dialogue.scenario) != allowed_values(first):
        return "its issues or values differ from the first dialogue's, but T5 learns one scenario."
    if not first.issues:
        return "its scenario has no issues"
    for number, turn in enumerate(dialogue.turns):
        if turn.agreed is None:
            return f'turns[{number}] needs "agreed", which is {{}} while nothing is'
    return None if dialogue.turns else "it has no turns"
