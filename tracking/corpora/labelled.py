"""The project's labels on the turns of public corpora. They are model-labelled."""

from typing import Any

from tracking.corpora.folder import LABELS
from tracking.dialogue import Scenario, Turn, Value
from tracking.files import read_json


class Labels:
    """Each kind of label goes by a dialogue's id and a turn's number. Turns with none are left out."""

    def __init__(self, corpus: str) -> None:
        self._labels: dict[str, Any] = read_json(LABELS / f"{corpus}.json")

    @property
    def scenario(self) -> Scenario:
        return Scenario.model_validate(self._labels["scenario"])

    def add_to(self, key: str | int, turns: list[Turn]) -> list[Turn]:
        """The file holds each change of the agreed state, where null withdraws an issue."""
        changes, offers, disclosures = (
            self._labels.get(kind, {}).get(str(key)) for kind in ("agreements", "offers", "disclosures")
        )
        agreed: dict[str, Value] = {}
        for number, turn in enumerate(turns):
            if changes is not None:
                changed = agreed | changes.get(str(number), {})
                turn.agreed = agreed = {issue: value for issue, value in changed.items() if value is not None}
            if offers is not None:
                turn.offers = offers.get(str(number), {})
            if disclosures is not None:
                turn.disclosures = disclosures.get(str(number), [])
        return turns
