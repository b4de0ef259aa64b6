"""What cross-validation leaves behind: each dialogue's predictions, from the fold that left it out."""

from pathlib import Path

from pydantic import BaseModel

from tracking.corpora.stac import Holds, Link
from tracking.files import blame, read_json
from tracking.training.saving import saving


class Verdict(BaseModel):
    """One system's word on one turn."""

    reveals: bool
    holdings: list[Holds]
    """What the turn reveals if it does, whatever `reveals` says."""

    @property
    def output(self) -> list[Holds]:
        return self.holdings if self.reveals else []


class Predictions(BaseModel):
    found_links: list[Link]
    named_links: list[Link]
    """The truly linked pairs, each with a predicted kind."""
    on_true_links: list[Verdict]
    on_found_links: list[Verdict]
    baseline: list[Verdict]


class Run(BaseModel):
    seed: int
    corpus: str
    """A digest of the dialogues and labels."""
    dialogues: dict[str, Predictions]


def path_in(models: Path) -> Path:
    return models / "baselines" / "disclosure" / "maxent.json"


def save(run: Run, path: Path) -> None:
    with saving(path.parent):
        partial = path.with_suffix(".partial")
        partial.write_text(run.model_dump_json(), encoding="utf-8")
        partial.replace(path)


def load(path: Path) -> Run:
    with blame(str(path)):
        return Run.model_validate(read_json(path))
