"""A stored game as the format has it."""

import json
import uuid
from typing import Any

from negotiation.play.models import Event, Game, Seat
from negotiation.rules.moves import Outcome

from .utilities import write_utility

_STATUS = {Outcome.DEAL: "completed", Outcome.ABANDONED: "aborted"}


def write_game(game: Game) -> dict[str, Any]:
    if game.kind == Game.Kind.IMPORTED:
        original: dict[str, Any] = json.loads(game.imported.source)
        return original
    events = list(game.events.all())
    accepted = {event.data["proposal"] for event in events if event.kind == "accept"}
    return {
        "id": game.uid,
        "status": _STATUS.get(Outcome(game.outcome), "terminated"),
        "users": [_user(game, seat) for seat in game.seats.all()],
        "comments": [_entry(game, event, body=event.data["text"]) for event in events if event.kind == "say"],
        "solutions": [
            _entry(game, event, body=_in_order(game, event), accepted=event.seq in accepted or None)
            for event in events
            if event.kind == "propose"
        ],
        **({"bot": True} if game.kind == Game.Kind.BOT else {}),
    }


def _user(game: Game, seat: Seat) -> dict[str, Any]:
    roles = game.rules.role_names
    return {
        "id": _part_id(game, f"user/{seat.role}"),
        "assignment_id": _part_id(game, f"assignment/{seat.role}"),
        "worker_id": str(seat.participant.uid) if seat.participant else "bot",
        "role": seat.role,
        "utilities": [write_utility(i, seat.own_preferences[i.name], roles) for i in game.rules.issues],
    }


def _entry(game: Game, event: Event, **fields: Any) -> dict[str, Any]:
    return {
        "id": _part_id(game, f"event/{event.seq}"),
        **fields,
        "user_id": _part_id(game, f"user/{event.role}"),
        "created_at": event.time.isoformat(" ", "microseconds"),
    }


def _in_order(game: Game, proposal: Event) -> dict[str, Any]:
    return {issue.name: proposal.data["terms"][issue.name] for issue in game.rules.issues}


def _part_id(game: Game, part: str) -> str:
    """The same in every export."""
    return str(uuid.uuid5(uuid.UUID(game.uid), part))
