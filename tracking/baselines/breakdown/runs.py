"""The rows of the paper's Table 5, their hyperparameters, and what a row leaves behind for each fold."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from tracking.baselines.breakdown.data import ACTS, UNK
from tracking.baselines.storage import JsonFile

Values = dict[str, bool | int | float | str]
Predictions = dict[str, float]
"""By dialogue, the probability of a breakdown."""


class Row(NamedTuple):
    title: str
    family: Literal["linear", "gru", "bert", "random"]
    on_acts: bool = False
    attention: bool = False


ROWS = {
    "lr-acts": Row("LR, acts", "linear", on_acts=True),
    "gru-acts": Row("GRU, acts", "gru", on_acts=True),
    "gru-att-acts": Row("GRU-Att, acts", "gru", on_acts=True, attention=True),
    "lr-text": Row("LR, text", "linear"),
    "gru-text": Row("GRU, text", "gru"),
    "gru-att-text": Row("GRU-Att, text", "gru", attention=True),
    "bert-base": Row("BERT-base", "bert"),
    "bert-large": Row("BERT-large", "bert"),
    "random": Row("Random", "random"),
}
GROUPS = {"all": list(ROWS), "cheap": [name for name, row in ROWS.items() if row.family != "bert"]}

THRESHOLD = 0.5
"""A probability above it calls a breakdown."""
ABLATED_ROW = "gru-acts"
"""Once trained, it is also tested with one tag replaced by another, in the two ways below."""
HIDDEN = {f"{tag} to {UNK}": (tag, UNK) for tag in ACTS}
"""The paper's Figure 2."""
_SWAPS = [("<agree>", "<disagree>"), ("<agree>", UNK), ("<disagree>", "<agree>"), ("<disagree>", UNK)]
SWAPPED = {f"{tag} to {other}": (tag, other) for tag, other in _SWAPS}
"""Figure 3."""


class Settings(BaseModel, extra="forbid", allow_inf_nan=False):
    """The random row has none."""


class LinearSettings(Settings):
    longest_ngram: int = Field(1, ge=1)


class NetworkSettings(Settings):
    """The defaults are a GRU's."""

    epochs: int = Field(100, ge=1)
    patience: int = Field(8, ge=1)
    batch: int = Field(64, ge=1)
    accumulation: int = Field(1, ge=1)
    learning_rate: float = Field(3e-3, gt=0)
    dropout: float = Field(0.2, ge=0, lt=1)


class GruSettings(NetworkSettings):
    layers: int = Field(1, ge=1)
    units: int = Field(64, ge=1)
    bidirectional: bool = False
    recurrent_dropout: float = Field(0.2, ge=0, lt=1)


class BertSettings(NetworkSettings):
    dense_learning_rate: float = Field(1e-3, gt=0)
    schedule: Literal["cosine", "constant", "linear"] = "linear"
    warmup: int = Field(10, ge=0)
    length: int = Field(ge=3, le=512)


def starting_point(row: str, corpus: str, fixed: Mapping[str, object]) -> Settings:
    """The paper's constants, and usual values for what it searched: it doesn't say which it chose."""
    if (family := ROWS[row].family) != "bert":
        kinds: dict[str, type[Settings]] = {"linear": LinearSettings, "gru": GruSettings, "random": Settings}
        return kinds[family].model_validate(fixed)
    batches = {"batch": 16, "accumulation": 10} if row == "bert-large" else {"batch": 32, "accumulation": 5}
    loop = {"epochs": 20, "patience": 3, "learning_rate": 5e-5, "dropout": 0.1}
    length = 128 if corpus == "deal-or-no-deal" else 196
    return BertSettings.model_validate({**batches, **loop, "length": length, **fixed})


class Recipe(BaseModel):
    row: str
    source: str | None = None
    """The BERT, or where the word vectors are from."""
    fixed: Values = {}
    """Hyperparameters that are set, and so not tuned."""
    limit: int | None = None
    seed: int = 0

    @property
    def name(self) -> str:
        return f"{self.row}-{hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:6]}"


class Trial(BaseModel):
    settings: Values
    f1: float
    loss: float
    """Both on the validation part."""
    epochs: int | None
    cpu_seconds: float

    @property
    def merit(self) -> tuple[float, float]:
        return self.f1, -self.loss


class Run(JsonFile):
    recipe: Recipe
    fold: int
    trials: list[Trial] = []
    predictions: Predictions = {}
    """The best trial's, on the test part."""
    ablations: dict[str, Predictions] = {}
    """The same with one tag replaced by another."""

    @property
    def best(self) -> Trial:
        return max(self.trials, key=lambda trial: trial.merit)


def saved(folder: Path, row: str) -> list[list[Run]]:
    """For each recipe of the row, its folds."""
    recipes = (sorted(recipe.glob("fold?.json")) for recipe in sorted(folder.glob(f"{row}-??????")))
    return [[Run.load(path) for path in paths] for paths in recipes if paths]
