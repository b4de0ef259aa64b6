"""Trains one run to its limits, with the best values of the paper's Appendix C, and tests it on its fold."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import torch

from tracking import settings
from tracking.baselines.agreement import prompts
from tracking.baselines.agreement.model import T5, track
from tracking.baselines.agreement.prompts import Example
from tracking.baselines.agreement.runs import RUN_FILE, Progress, Recipe, Run, StopReason, split
from tracking.baselines.storage import load_checkpoint, save_checkpoint
from tracking.corpora import gpt_negochat, multiwoz
from tracking.dialogue import Dialogue
from tracking.errors import TrackingError

Dialogues = list[Dialogue]
ExamplesOf = Callable[[Dialogues], list[Example]]

CHECKPOINT_FILE = "checkpoint.pt"
_BATCH = 32
_LEARNING_RATE = 6e-4
_CLIP_NORM = 1.0
_PATIENCE = 4
_CHECKPOINT_MINUTES = 3
_REPORT_STEPS = 5
_MULTIWOZ_VALIDATION_DIALOGUES = 100
_SINGLE_TURN_DIALOGUES = 10


@dataclass(frozen=True)
class Trainer:
    runs: Path
    epochs: int | None
    minutes: float | None
    """Each limit holds for one run, and counts what the run did before it was resumed."""
    report: Callable[[str], None]

    def stop_reason(self, progress: Progress) -> StopReason | None:
        if progress.stale_epochs >= _PATIENCE:
            return "early stopping"
        if self.epochs is not None and progress.epochs >= self.epochs:
            return "epoch limit"
        return "time limit" if self.minutes is not None and progress.minutes >= self.minutes else None

    def train(self, recipe: Recipe, dialogues: Dialogues) -> Run:
        """Goes on from wherever the run got to. One that has reached its limits is left as it is."""
        folder = self.runs / recipe.name
        saved = _saved(folder, recipe)
        if saved and (self.stop_reason(saved.progress) or not (folder / CHECKPOINT_FILE).exists()):
            self.report(f"{recipe.name}: already trained for {saved.progress.steps} steps")
            return saved
        training, validation, test = split(dialogues, recipe.fold, recipe.percent)
        examples_of: ExamplesOf = prompts.generation
        if recipe.task == "single-turn":
            training = training[:_SINGLE_TURN_DIALOGUES]
            examples_of = partial(prompts.single_turn, acts=gpt_negochat.read_acts())
        run = self._fit(recipe, folder, training, validation, examples_of)

        if test:
            self.report(f"{recipe.name}: reading {len(test)} test dialogues")
            best = T5(folder, settings.device())
            if recipe.task == "single-turn":
                run.acts = {str(d.id): best.answer([prompt for prompt, _ in examples_of([d])]) for d in test}
            else:
                read = zip(test, track(best, [(d.scenario, d.turns, None) for d in test]), strict=True)
                run.states = {str(d.id): [turn["agreed"] for turn in result.fields] for d, result in read}
        run.save(folder / RUN_FILE)
        if run.progress.stopped_by == "early stopping":
            (folder / CHECKPOINT_FILE).unlink()
        return run

    def _pretrained(self, wanted: Recipe) -> tuple[str, Progress]:
        """Trained once for a model and a seed, and never further, so all runs start from the same weights."""
        recipe = Recipe(task="multiwoz", model=wanted.model, seed=wanted.seed)
        folder = self.runs.parent / recipe.name
        if run := _saved(folder, recipe):
            self.report(f"Starting from {folder}, of {run.progress.steps} steps. Delete it to train it anew.")
        else:
            training, held, _ = split(list(multiwoz.read()), fold=None)
            validation, spare = held[:_MULTIWOZ_VALIDATION_DIALOGUES], held[_MULTIWOZ_VALIDATION_DIALOGUES:]
            examples_of = partial(prompts.generation, domain=prompts.MULTIWOZ)
            run = self._fit(recipe, folder, training + spare, validation, examples_of)
            run.save(folder / RUN_FILE)
            (folder / CHECKPOINT_FILE).unlink()
        return str(folder), run.progress

    def _fit(
        self, recipe: Recipe, folder: Path, training: Dialogues, validation: Dialogues, make: ExamplesOf
    ) -> Run:
        start, pretraining = self._pretrained(recipe) if recipe.multiwoz else (recipe.model, None)
        t5, examples = T5(start, settings.device()), make(training)

        def draw(random: Random) -> list[Example]:
            return examples + (prompts.classification(training, random) if "clf" in recipe.objective else [])

        folder.mkdir(parents=True, exist_ok=True)
        (folder / RUN_FILE).unlink(missing_ok=True)  # it describes weights that are about to change
        return Run(
            recipe=recipe,
            scenario=training[0].scenario,
            progress=Fitting(t5, folder, recipe.seed, self).run(draw, make(validation)),
            pretraining=pretraining,
            training_dialogues=len(training),
        )


class Fitting:
    """Keeps the weights with the least validation loss in `folder`, and resumes from a checkpoint there."""

    def __init__(self, t5: T5, folder: Path, seed: int, trainer: Trainer) -> None:
        self._t5, self._folder, self._seed, self._trainer = t5, folder, seed, trainer
        self._optimizer = torch.optim.Adam(t5.network.parameters(), _LEARNING_RATE, fused=True)
        self._progress, self._path = Progress(), folder / CHECKPOINT_FILE
        self._unsaved_best: T5 | None = None
        if t5.device == "cuda":
            torch.set_float32_matmul_precision("high")  # TF32
        if self._path.exists():
            self._progress = Progress(**load_checkpoint(self._path, t5.network, self._optimizer))
            self._say(f"resuming after step {self._progress.steps}")
        self._clocks = time.monotonic(), time.process_time()
        self._saved_at = self._progress.minutes

    def run(self, draw: Callable[[Random], list[Example]], validation: Sequence[Example]) -> Progress:
        """`draw` gives one epoch's examples, the same number every time."""
        progress = self._progress
        while not (progress.stopped_by and self._trainer.stop_reason(progress)):
            epoch = int(progress.epochs)
            random = Random(f"{self._seed} {epoch}")
            examples = draw(random)
            self._epoch(epoch, random.sample(examples, len(examples)))
            self._validate(validation)
            progress.stopped_by = self._trainer.stop_reason(progress)
            if progress.stopped_by or self._checkpoint_is_due():
                self._checkpoint()
        return progress

    def _epoch(self, epoch: int, examples: list[Example]) -> None:
        progress = self._progress
        progress.stopped_by = None
        batches = math.ceil(len(examples) / _BATCH)
        losses = []
        for done in range(progress.steps - epoch * batches + 1, batches + 1):
            losses.append(self._step(examples[(done - 1) * _BATCH : done * _BATCH]))
            progress.steps += 1
            progress.epochs = epoch + done / batches
            self._count_time()
            if done % _REPORT_STEPS == 0:
                loss = torch.stack(losses[-_REPORT_STEPS:]).mean().item()
                self._say(f"epoch {epoch + 1}, step {done} of {batches}, loss {loss:.4f}")
            if self._trainer.stop_reason(progress):
                return
            if done < batches and self._checkpoint_is_due():
                self._checkpoint()

    def _step(self, batch: list[Example]) -> torch.Tensor:
        # Seeded by the step, so a resumed run drops out the same units as an unbroken one.
        torch.manual_seed(self._seed * 2**31 + self._progress.steps)
        self._t5.network.train()
        loss = self._t5.backward(batch)
        torch.nn.utils.clip_grad_norm_(self._t5.network.parameters(), _CLIP_NORM)
        self._optimizer.step()
        return loss

    def _validate(self, examples: Sequence[Example]) -> None:
        progress = self._progress
        self._t5.network.eval()
        with torch.no_grad():
            loss = sum(part.item() for part in self._t5.losses(examples))
        if progress.best_loss is None or loss < progress.best_loss:
            progress.best_loss, progress.best_step, progress.stale_epochs = loss, progress.steps, 0
            self._unsaved_best = self._t5.snapshot()
        elif progress.epochs == int(progress.epochs):
            progress.stale_epochs += 1
        self._count_time()
        self._say(f"validation loss {loss:.4f} after {progress.steps} steps, best {progress.best_loss:.4f}")

    def _count_time(self) -> None:
        wall, cpu = self._clocks
        self._clocks = time.monotonic(), time.process_time()
        self._progress.minutes += (self._clocks[0] - wall) / 60
        self._progress.cpu_minutes += (self._clocks[1] - cpu) / 60

    def _checkpoint_is_due(self) -> bool:
        """By the clock, since on a GPU saving takes longer than an epoch."""
        return self._progress.minutes - self._saved_at >= _CHECKPOINT_MINUTES

    def _checkpoint(self) -> None:
        if self._unsaved_best:
            self._unsaved_best.save(self._folder)
            self._unsaved_best = None
        save_checkpoint(self._path, self._t5.network, self._optimizer, self._progress.model_dump())
        self._saved_at = self._progress.minutes

    def _say(self, news: str) -> None:
        self._trainer.report(f"{self._folder.name}, {self._progress.minutes:.1f} min: {news}")


def _saved(folder: Path, recipe: Recipe) -> Run | None:
    run = Run.load(folder / RUN_FILE) if (folder / RUN_FILE).exists() else None
    if run and run.recipe != recipe:
        raise TrackingError(f"{folder} holds a run of {run.recipe.model}. Delete it, or give --output.")
    return run
