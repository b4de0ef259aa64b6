"""JobInterview (Yamaguchi et al., 2021), with the project's agreement labels."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tracking.corpora.folder import locate
from tracking.corpora.labelled import Labels
from tracking.dialogue import Dialogue, Scenario, Turn
from tracking.errors import TrackingError
from tracking.files import blame, read_dialogues, read_json
from tracking.spelling import fits

_SOURCE = "data.json from data.zip in github.com/gucci-j/negotiation-breakdown-detection"
_OUTCOMES = {"completed": "deal", "terminated": "breakdown", "aborted": "abandoned"}


def read() -> Iterator[Dialogue]:
    """Every game, whatever its status. Proposals are taken as they are, also odd ones."""
    labels = Labels("jobinterview")
    scenario = labels.scenario
    [path] = locate("jobinterview/data.json", _SOURCE)
    for place, game in games_in(path):
        with blame(place):
            dialogue = dialogue_of(game, scenario)
        labels.add_to(dialogue.id, dialogue.turns)
        yield dialogue


def read_chats() -> Iterator[Dialogue]:
    """The messages alone of each signed deal: in the release, and in any `deals.jsonl` beside it."""
    [path] = locate("jobinterview/data.json", _SOURCE)
    more = path.with_name("deals.jsonl")
    games = [*read(), *(read_dialogues(more, labels=True) if more.exists() else [])]
    labels = Labels("jobinterview-chats")
    for game in {game.id: game for game in games if game.signed}.values():
        said = [Turn(speaker=turn.speaker, text=turn.text) for turn in game.turns if turn.text is not None]
        yield game.model_copy(update={"turns": labels.add_to(game.id, said)})


def games_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Each game of a file, after its place for error messages."""
    games = read_json(path)
    if not isinstance(games, list):
        raise TrackingError(f"{path}: the file must hold a JSON list of games")
    return ((f"{path}, game {number}", game) for number, game in enumerate(games, 1))


def dialogue_of(game: dict[str, Any], scenario: Scenario) -> Dialogue:
    """Of two accepted proposals, the later is the deal. One outside the scenario is passed over."""
    if game["status"] not in _OUTCOMES:
        raise ValueError(f"the status is {game['status']!r}; it must be completed, terminated or aborted")
    outcome, turns = _OUTCOMES[game["status"]], _turns(game, scenario)
    accepted = [solution for solution in game["solutions"] if solution.get("accepted")]
    deal = max(accepted, key=lambda solution: _time(solution["created_at"]))["body"] if accepted else {}
    signed = deal if deal and outcome == "deal" and fits(scenario, deal) else None
    return Dialogue(id=game["id"], scenario=scenario, turns=turns, outcome=outcome, signed=signed)


def _turns(game: dict[str, Any], scenario: Scenario) -> list[Turn]:
    roles = {user["id"]: user["role"] for user in game["users"]}
    moves = [(comment, "text") for comment in game["comments"]]
    moves += [(solution, "proposal") for solution in game["solutions"]]
    moves.sort(key=lambda move: _time(move[0]["created_at"]))
    for move, _ in moves:
        if move["user_id"] not in roles:
            raise ValueError(f"the user_id {move['user_id']!r} is not one of the game's users")
    turns = [
        Turn.model_validate({"speaker": roles[move["user_id"]], kind: move["body"]}) for move, kind in moves
    ]
    for turn in turns:
        turn.off_scenario = not fits(scenario, turn.proposal or {})
    return turns


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time.replace(tzinfo=time.tzinfo or UTC)
