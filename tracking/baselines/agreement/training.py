"""Trains one run to its limits, and tests it on its fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tracking import settings
from tracking.baselines.agreement import data, examples, live, single_turn, spans
from tracking.baselines.agreement.examples import Example
from tracking.baselines.agreement.fitting import CHECKPOINT_FILE, Fitting, stop_reason
from tracking.baselines.agreement.model import T5
from tracking.baselines.agreement.runs import RUN_FILE, Limits, Progress, Recipe, Run
from tracking.corpora import gpt_negochat, multiwoz
from tracking.dialogue import Dialogue
from tracking.errors import TrackingError

_MULTIWOZ_VALIDATION_DIALOGUES = 100


@dataclass(frozen=True)
class Trainer:
    runs: Path
    limits: Limits
    report: Callable[[str], None]

    def train(self, recipe: Recipe, dialogues: Sequence[Dialogue]) -> Run:
        """Goes on from wherever the run got to. One that has reached its limits is left as it is."""
        folder = self.runs / recipe.name
        saved = _saved(folder, recipe)
        if saved and (stop_reason(saved.progress, self.limits) or not (folder / CHECKPOINT_FILE).exists()):
            self.report(f"{recipe.name}: already trained for {saved.progress.steps} steps")
            return saved
        split = data.split(dialogues, recipe.fold, recipe.percent)
        run = self._tracker(recipe, split) if recipe.task == "t5" else self._single_turn(recipe, split)
        _finish(run, folder)
        return run

    def _tracker(self, recipe: Recipe, split: data.Split) -> Run:
        folder = self.runs / recipe.name
        start, pretraining = self._pretrained(recipe) if recipe.multiwoz else (recipe.model, None)
        generation = examples.generation(split.training)

        def draw(random: Random) -> list[Example]:
            if recipe.objective == "gen":
                return generation
            return generation + examples.classification(split.training, random)

        progress = self._fit(start, folder, recipe, draw, examples.generation(split.validation))
        jobs = [(dialogue.scenario, dialogue.turns, None) for dialogue in split.test]
        results = live.advance(self._best(folder, split), jobs)
        return Run(
            recipe=recipe,
            scenario=split.training[0].scenario,
            progress=progress,
            pretraining=pretraining,
            training_dialogues=len(split.training),
            states={str(d.id): states for d, (states, _) in zip(split.test, results, strict=True)},
        )

    def _single_turn(self, recipe: Recipe, split: data.Split) -> Run:
        folder = self.runs / recipe.name
        acts = gpt_negochat.read_acts()
        dialogues = split.training[: single_turn.TRAINING_DIALOGUES]
        training, validation = (single_turn.examples(part, acts) for part in (dialogues, split.validation))
        progress = self._fit(recipe.model, folder, recipe, lambda _: training, validation)
        t5 = self._best(folder, split)
        return Run(
            recipe=recipe,
            scenario=dialogues[0].scenario,
            progress=progress,
            training_dialogues=len(dialogues),
            acts={
                str(dialogue.id): t5.answer([prompt for prompt, _ in single_turn.examples([dialogue], acts)])
                for dialogue in split.test
            },
        )

    def _pretrained(self, wanted: Recipe) -> tuple[str, Progress]:
        """Trained once for a model and a seed, and never further, so all runs start from the same weights."""
        recipe = Recipe(task="multiwoz", model=wanted.model, seed=wanted.seed)
        folder = self.runs.parent / recipe.name
        if run := _saved(folder, recipe):
            self.report(
                f"Starting from {folder}, of {run.progress.steps} steps. Delete it to pre-train anew."
            )
            return str(folder), run.progress
        split = data.split(list(multiwoz.read()), fold=None)
        dialogues = split.training + split.validation[_MULTIWOZ_VALIDATION_DIALOGUES:]
        training = examples.generation(dialogues, spans.MULTIWOZ)
        validation = examples.generation(split.validation[:_MULTIWOZ_VALIDATION_DIALOGUES], spans.MULTIWOZ)
        progress = self._fit(recipe.model, folder, recipe, lambda _: training, validation)
        scenario = dialogues[0].scenario
        Run(recipe=recipe, scenario=scenario, progress=progress, training_dialogues=len(dialogues)).save(
            folder
        )
        (folder / CHECKPOINT_FILE).unlink()
        return str(folder), progress

    def _fit(
        self,
        start: str,
        folder: Path,
        recipe: Recipe,
        draw: Callable[[Random], list[Example]],
        validation: list[Example],
    ) -> Progress:
        t5 = T5(start, settings.device())
        folder.mkdir(parents=True, exist_ok=True)
        (folder / RUN_FILE).unlink(missing_ok=True)  # it describes weights that are about to change
        return Fitting(t5, folder, recipe.seed, self.report).run(draw, validation, self.limits)

    def _best(self, folder: Path, split: data.Split) -> T5:
        if split.test:
            self.report(f"{folder.name}: reading {len(split.test)} test dialogues")
        return T5(folder, settings.device())


def _saved(folder: Path, recipe: Recipe) -> Run | None:
    if not (folder / RUN_FILE).exists():
        return None
    run = Run.load(folder)
    if run.recipe != recipe:
        raise TrackingError(f"{folder} holds a run of {run.recipe.model}. Delete it, or give --output.")
    return run


def _finish(run: Run, folder: Path) -> None:
    run.save(folder)
    if run.progress.stopped_by == "early stopping":
        (folder / CHECKPOINT_FILE).unlink()
