"""The training loop, with the best values of the paper's Appendix C."""

import math
import pickle
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import torch

from tracking.baselines.agreement.examples import Example
from tracking.baselines.agreement.model import T5
from tracking.baselines.agreement.runs import Limits, Progress, StopReason
from tracking.errors import TrackingError

CHECKPOINT_FILE = "checkpoint.pt"
_BATCH = 32
_LEARNING_RATE = 6e-4
_CLIP_NORM = 1.0
_PATIENCE = 4
_CHECKPOINT_MINUTES = 3
_REPORT_STEPS = 5


class Fitting:
    """Keeps the weights with the least validation loss in `folder`, and resumes from a checkpoint there."""

    def __init__(self, t5: T5, folder: Path, seed: int, report: Callable[[str], None]) -> None:
        self._t5, self._folder, self._seed, self._report = t5, folder, seed, report
        self._optimizer = torch.optim.Adam(t5.network.parameters(), _LEARNING_RATE, fused=True)
        self._progress = Progress()
        self._unsaved_best: T5 | None = None
        if t5.device == "cuda":
            torch.set_float32_matmul_precision("high")  # TF32
        if (folder / CHECKPOINT_FILE).exists():
            self._resume()
        self._clocks = time.monotonic(), time.process_time()
        self._saved_at = self._progress.minutes

    def run(
        self, draw: Callable[[Random], list[Example]], validation: Sequence[Example], limits: Limits
    ) -> Progress:
        """`draw` gives one epoch's examples, the same number every time."""
        progress = self._progress
        while not (progress.stopped_by and stop_reason(progress, limits)):
            epoch = int(progress.epochs)
            random = Random(f"{self._seed} {epoch}")
            examples = draw(random)
            self._epoch(epoch, random.sample(examples, len(examples)), limits)
            self._validate(validation)
            progress.stopped_by = stop_reason(progress, limits)
            if progress.stopped_by or self._checkpoint_is_due():
                self._checkpoint()
        return progress

    def _epoch(self, epoch: int, examples: list[Example], limits: Limits) -> None:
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
            if stop_reason(progress, limits):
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
        state = {
            "network": self._t5.network.state_dict(),
            "optimizer": self._optimizer.state_dict(),
            "progress": self._progress.model_dump(),
        }
        partial = self._folder / f"{CHECKPOINT_FILE}.partial"
        torch.save(state, partial)
        partial.replace(self._folder / CHECKPOINT_FILE)
        self._saved_at = self._progress.minutes

    def _resume(self) -> None:
        path = self._folder / CHECKPOINT_FILE
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
            self._t5.network.load_state_dict(state["network"])
            self._optimizer.load_state_dict(state["optimizer"])
        except (EOFError, KeyError, OSError, RuntimeError, pickle.UnpicklingError) as error:
            raise TrackingError(f"Cannot resume from {path}. Delete its folder to start again.") from error
        self._progress = Progress.model_validate(state["progress"])
        self._say(f"resuming after step {self._progress.steps}")

    def _say(self, news: str) -> None:
        self._report(f"{self._folder.name}, {self._progress.minutes:.1f} min: {news}")


def stop_reason(progress: Progress, limits: Limits) -> StopReason | None:
    if progress.stale_epochs >= _PATIENCE:
        return "early stopping"
    if limits.epochs is not None and progress.epochs >= limits.epochs:
        return "epoch limit"
    if limits.minutes is not None and progress.minutes >= limits.minutes:
        return "time limit"
    return None
