"""The one data format: scenarios, turns and dialogues in, readings out."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, FailFast, Field, model_validator

from tracking.spelling import spelled_fields, spelled_turns

Value = int | float | str | dict[str, Any]
"""A number, an option's name, or each role's share of a split."""

Tone = Literal["neutral", "assent", "concession", "refusal", "stuck", "ultimatum", "hostility", "leaving"]
"""What a message does to the bargaining, whatever its subject."""
TONES: tuple[Tone, ...] = get_args(Tone)


class _Typed(BaseModel):
    """Unknown fields are ignored, so a known one must be found in any letter case, or it would be lost."""

    @model_validator(mode="before")
    @classmethod
    def _spell_fields(cls, written: Any) -> Any:
        return spelled_fields(written)


class Option(_Typed):
    model_config = ConfigDict(frozen=True)

    name: str
    aliases: tuple[str, ...] = ()


class Issue(_Typed):
    """A list of options, the numbers from `min` to `max` in steps of `step`, or `split` units to divide."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    name: str
    aliases: tuple[str, ...] = ()
    options: Annotated[tuple[Option, ...], FailFast()] = ()
    min: int | float | None = None
    max: int | float | None = None
    step: int | float | None = 1
    unit: str | None = None
    split: int | None = Field(None, ge=1, exclude_if=lambda units: units is None)

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        if self.split:
            if self.options or self.min is not None or self.max is not None:
                raise ValueError("an issue with a split has no options, min or max")
        elif self.options:
            _check_distinct("option", (option.name for option in self.options))
        elif self.min is None or self.max is None:
            raise ValueError("an issue needs either options, or min and max, or a split")
        elif self.min > self.max:
            raise ValueError("min is above max")
        elif self.step is not None and self.step <= 0:
            raise ValueError("step must be above 0")
        return self


class Scenario(_Typed):
    """The public vocabulary of a negotiation. It holds nobody's preferences."""

    model_config = ConfigDict(frozen=True)

    roles: tuple[str, ...] = Field(min_length=1)
    issues: Annotated[tuple[Issue, ...], FailFast()] = ()
    resources: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        _check_distinct("role", self.roles)
        _check_distinct("issue", (issue.name for issue in self.issues))
        return self


class Turn(_Typed):
    """A message, a formal proposal, or the rejection of the partner's latest proposal."""

    speaker: str
    text: str | None = None
    proposal: dict[str, Value | None] | None = None
    reject: bool = False
    off_scenario: bool = False
    """The proposal is known to hold issues or values that the scenario lacks. They are passed over."""
    agreed: dict[str, Value] | None = None
    """A label, for training and evaluation. The tracker never looks at it."""
    offers: dict[str, Value] | None = None
    """A label too: what the message puts forward without making it agreed."""
    disclosures: list[dict[str, Any]] | None = None
    """A label too: what the message reveals, as in a reading."""

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if (self.text is not None) + (self.proposal is not None) + self.reject != 1:
            raise ValueError('a turn needs exactly one of "text", "proposal" and "reject": true')
        return self


class Dialogue(_Typed):
    """Its speakers and proposals are put in the scenario's spelling. What the scenario lacks is refused."""

    id: str | int
    scenario: Scenario
    turns: Annotated[list[Turn], FailFast()]
    outcome: str | None = None
    """A label, for training and evaluation. The tracker never looks at it."""
    signed: dict[str, Value] | None = None
    """A label too: the terms of the deal that the players signed."""

    @model_validator(mode="after")
    def _spell_turns(self) -> Self:
        self.turns = spelled_turns(self.scenario, self.turns)
        return self


class Offer(BaseModel):
    """A value that one side has put forward, and that is not agreed."""

    issue: str
    value: Value
    speaker: str
    turn: int


class Sign(BaseModel):
    """Something in the latest turns that speaks for a breakdown."""

    kind: Literal["refusals", "standstill", "ultimatum", "hostility", "leaving"]
    turns: list[int]
    """The turns that show it."""
    issue: str | None = None
    """For a standstill."""


class Reading(BaseModel):
    """What the tracker makes of a dialogue up to and including one turn."""

    agreed: dict[str, Value]
    breakdown: float | None
    """None if the turn is not read."""
    warn: bool
    disclosures: list[dict[str, Any]] = []
    settled_by: dict[str, list[int]] = {}
    """For each agreed issue, the turns that settled it. Turns are counted from 0."""
    put_forward: list[Offer] = []
    signs: list[Sign] = []
    """What a warning has seen. Empty when there is no warning."""
    unread: str | None = None
    """Why the turn is not read, as a sentence. The other fields are then empty."""


def _check_distinct(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"the {kind} {name!r} is listed twice")
