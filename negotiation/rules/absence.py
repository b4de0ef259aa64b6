"""Who is holding a game up, and when that abandons it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

_NOTICE = timedelta(seconds=60)


@dataclass(frozen=True)
class Absence:
    role: str
    reason: Literal["away", "silent"]
    warn_at: datetime
    abandon_at: datetime


def absence(
    away_since: Mapping[str, datetime], owed_by: str, owed_since: datetime | None, limit: timedelta
) -> Absence | None:
    """The player who will have abandoned the game if nothing changes.

    Nobody owes an answer to a partner who is away, so the one who stayed is never blamed.
    """
    reason: Literal["away", "silent"]
    if away_since:
        role, reason = min(away_since, key=away_since.__getitem__), "away"
        since = min(away_since[role], owed_since) if owed_since and owed_by == role else away_since[role]
    elif owed_since:
        role, reason, since = owed_by, "silent", owed_since
    else:
        return None
    return Absence(role, reason, since + limit - min(_NOTICE, limit / 2), since + limit)
