"""Decides from the risk whether to warn, and says what in the latest turns speaks for a breakdown."""

from collections import Counter
from typing import NamedTuple

from pydantic import BaseModel

from tracking.dialogue import Scenario, Sign, Tone

_CALM_TURNS = 2
_RELEASE = 2 / 3
_TURNS_EXPLAINED = 8


class Heard(NamedTuple):
    turn: int
    tone: Tone
    repeated: list[int]
    """The issues on which it only repeated a contested value."""


class Alarm(BaseModel):
    """Comes on at the threshold, and goes off after two turns in a row well below it."""

    on: bool = False
    calm: int = 0
    latest: list[Heard] = []

    def hear(self, heard: Heard, risk: float, threshold: float) -> None:
        self.calm = self.calm + 1 if self.on and risk < threshold * _RELEASE else 0
        self.on = risk >= threshold or (self.on and self.calm < _CALM_TURNS)
        self.latest = [*self.latest, heard][-_TURNS_EXPLAINED:]

    def signs(self, scenario: Scenario) -> list[Sign]:
        """They explain a warning, and never raise one."""
        signs = [
            Sign(kind="refusals", turns=self._refusals()),
            self._standstill(scenario),
            *(Sign(kind=tone, turns=self._turns(tone)) for tone in ("ultimatum", "hostility", "leaving")),
        ]
        return [sign for sign in signs if sign.turns and self.on]

    def _turns(self, *tones: Tone) -> list[int]:
        return [heard.turn for heard in self.latest if heard.tone in tones]

    def _refusals(self) -> list[int]:
        """Two or more, with no assent or concession since the first."""
        eased = max(self._turns("assent", "concession"), default=-1)
        turns = [turn for turn in self._turns("refusal") if turn > eased]
        return turns if len(turns) > 1 else []

    def _standstill(self, scenario: Scenario) -> Sign:
        repeats = Counter(issue for heard in self.latest for issue in heard.repeated)
        issue = max(repeats, key=repeats.__getitem__, default=None)
        held, stuck = [heard.turn for heard in self.latest if issue in heard.repeated], self._turns("stuck")
        turns = sorted({*held, *stuck}) if stuck or len(held) > 1 else []
        return Sign(
            kind="standstill", turns=turns, issue=None if issue is None else scenario.issues[issue].name
        )
