"""What one seat is told of a reading, and of its own corrections and dismissals."""

from collections.abc import Iterable

from negotiation.play.models import Seat
from negotiation.play.news import Frame

from .corrections import UNCHANGED
from .models import Correction, Reading

_FIELDS = {
    "board": ("has_board", "agreed", "settled_by", "put_forward", "overturned"),
    "risk": ("breakdown", "recent_risks", "warn", "warning"),
    "disclosures": ("has_board", "disclosures"),
    "suggestions": ("has_board", "suggestion"),
}
ALL_AIDS = tuple(_FIELDS)


def reading_frame(seat: Seat, reading: Reading) -> Frame:
    derived = {
        "disclosures": [*reading.summary.disclosures],
        "suggestion": reading.suggestions.get(seat.role),
    }
    names = [name for aid in seat.aids for name in _FIELDS[aid]]
    shown = {name: derived[name] if name in derived else getattr(reading, name) for name in names}
    if reading.unread and seat.aids:
        shown["unread"] = reading.unread
    return {"type": "reading", "seq": reading.seq, **shown}


def dismissal_frame(warning_seq: int) -> Frame:
    return {"type": "dismissal", "warning": warning_seq}


def corrections_frame(corrections: Iterable[Correction], latest: Reading | None) -> Frame:
    """A correction stands until a later turn changes its issue. A late reading of an earlier turn doesn't."""
    changes = latest.changes if latest else {}
    standing, overturned = {}, {}
    for issue, correction in {correction.issue: correction for correction in corrections}.items():
        if correction.undo:
            continue
        change = changes.get(issue, UNCHANGED)
        if change["seq"] <= correction.after_seq:
            standing[issue] = correction.value
        elif change["message_seq"] <= correction.after_seq:
            overturned[issue] = correction.value
    return {"type": "corrections", "standing": standing, "overturned": overturned}
