"""Reads the frames that a client sends."""

import json
from typing import Any

from pydantic import ValidationError

from negotiation.rules.moves import MOVE, Move, Refusal

_MAX_ID_LENGTH = 64


def parse_frame(text: str | None) -> dict[str, Any]:
    try:
        frame = json.loads(text or "", parse_constant=lambda name: None)
    except (ValueError, RecursionError):
        frame = None
    if not isinstance(frame, dict):
        raise Refusal("malformed", "A frame must be one JSON object, sent as text.")
    return frame


def parse_command(frame: dict[str, Any]) -> tuple[str, Move]:
    command_id = frame.get("id")
    if not isinstance(command_id, str) or not 1 <= len(command_id) <= _MAX_ID_LENGTH:
        raise Refusal("malformed", f"A command needs an id: a string of 1 to {_MAX_ID_LENGTH} characters.")
    try:
        return command_id, MOVE.validate_python(frame)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        if error["type"] == "value_error":
            raise Refusal("malformed", str(error["ctx"]["error"])) from invalid
        if len(error["loc"]) < 2:
            message = "The type must be say, propose, accept, reject or walk_away."
            raise Refusal("malformed", message) from invalid
        raise Refusal("malformed", f"{error['loc'][1]}: {error['msg']}.") from invalid
