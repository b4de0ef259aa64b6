"""JobInterview (Yamaguchi et al., 2021), with the project's agreement labels."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from tracking.corpora.folder import locate
from tracking.corpora.labelled import Labels
from tracking.dialogue import Dialogue, Turn
from tracking.files import blame, read_json

_SOURCE = "data.json from data.zip in github.com/gucci-j/negotiation-breakdown-detection"
_OUTCOMES = {"completed": "deal", "terminated": "breakdown", "aborted": "abandoned"}


def read() -> Iterator[Dialogue]:
    labels = Labels("jobinterview")
    [path] = locate("jobinterview/data.json", _SOURCE)
    with blame(str(path)):
        for number, game in enumerate(read_json(path), 1):
            with blame(f"{path}, game {number}"):
                dialogue = labels.dialogue(game["id"], _turns(game), _OUTCOMES.get(game["status"]))
            yield dialogue


def _turns(game: dict[str, Any]) -> list[Turn]:
    roles = {user["id"]: user["role"] for user in game["users"]}
    moves = [(comment, "text") for comment in game["comments"]]
    moves += [(solution, "proposal") for solution in game["solutions"]]
    moves.sort(key=lambda move: datetime.fromisoformat(move[0]["created_at"]))
    return [
        Turn.model_validate({"speaker": roles[move["user_id"]], kind: move["body"]}) for move, kind in moves
    ]
