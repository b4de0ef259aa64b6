"""The decision to warn, kept apart from the risk."""

from pydantic import BaseModel

_TURNS_TO_SWITCH = 2
_RELEASE = 0.75
_LOW = 0.25
"""The pages call a risk under this low, so no warning may stand beside it."""


class Alarm(BaseModel):
    """Comes on after two turns in a row at the threshold, and goes off after two well below it."""

    on: bool = False
    streak: int = 0

    def hear(self, risk: float, threshold: float) -> bool:
        contrary = risk < threshold * _RELEASE if self.on else risk >= threshold
        self.streak = self.streak + 1 if contrary else 0
        if self.streak == _TURNS_TO_SWITCH or (self.on and contrary and risk < _LOW):
            self.on, self.streak = not self.on, 0
        return self.on
