from pydantic import BaseModel
from tracking.dialogue import Scenario


class Board(BaseModel):
    stands: dict[str, dict[int, int]] = {}
    agreed: dict[int, int] = {}

    @classmethod
    def empty(cls, scenario: Scenario) -> "Board":
        return cls()
