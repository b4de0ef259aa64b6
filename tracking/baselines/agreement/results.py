"""Gathers the saved runs of each set-up across folds, and scores them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tracking.baselines.agreement import metrics, single_turn
from tracking.baselines.agreement.data import FOLDS
from tracking.baselines.agreement.runs import Recipe, Run
from tracking.corpora.folder import bucket
from tracking.dialogue import Dialogue
from tracking.errors import TrackingError
from tracking.training.scores import Interval


@dataclass(frozen=True)
class Result:
    """One set-up's runs, a fold each. Their test dialogues are scored together."""

    runs: list[Run]

    @property
    def recipe(self) -> Recipe:
        return self.runs[0].recipe

    @property
    def folds(self) -> tuple[int, ...]:
        return tuple(sorted(run.recipe.fold for run in self.runs if run.recipe.fold is not None))

    @property
    def system(self) -> str:
        parts = [Path(self.recipe.model).name]
        parts += [self.recipe.objective.upper()] * (self.recipe.task == "t5")
        parts += ["MultiWOZ"] * self.recipe.multiwoz
        parts += [f"seed {self.recipe.seed}"] * (self.recipe.seed != 0)
        return ", ".join(parts)

    def score(self, dialogues: Sequence[Dialogue]) -> metrics.Score:
        states = {key: read for run in self.runs for key, read in run.states.items()}
        return metrics.score(self._tested(dialogues), states)

    def act_accuracy(self, dialogues: Sequence[Dialogue], acts: single_turn.Acts) -> Interval:
        answers = {key: read for run in self.runs for key, read in run.acts.items()}
        marks = []
        for dialogue in self._tested(dialogues):
            expected = [answer for _, answer in single_turn.examples([dialogue], acts)]
            marks.append(list(map(single_turn.is_right, answers[str(dialogue.id)], expected)))
        return metrics.estimate(marks)

    def _tested(self, dialogues: Sequence[Dialogue]) -> list[Dialogue]:
        test = in_folds(dialogues, self.folds)
        read = {key: len(turns) for run in self.runs for key, turns in (run.states or run.acts).items()}
        if read != {str(dialogue.id): len(dialogue.turns) for dialogue in test}:
            raise TrackingError(
                f"The run {self.recipe.name} was tested on other dialogues than the corpus now holds. "
                "Delete its folder and train it again."
            )
        return test


def gather(runs: Iterable[Run], task: str) -> list[Result]:
    groups: dict[Recipe, list[Run]] = {}
    for run in runs:
        if run.recipe.task == task and run.recipe.fold is not None:
            groups.setdefault(run.recipe.model_copy(update={"fold": None}), []).append(run)
    return sorted(map(Result, groups.values()), key=lambda result: (-result.recipe.percent, result.system))


def in_folds(dialogues: Sequence[Dialogue], folds: Sequence[int]) -> list[Dialogue]:
    return [dialogue for dialogue in dialogues if bucket(dialogue, FOLDS) in folds]
