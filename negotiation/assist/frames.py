"""What one seat is told of a reading."""

from negotiation.play.models import Seat
from negotiation.play.news import Frame

from .models import Reading

_FIELDS = {"board": ("agreed",), "risk": ("breakdown", "warn"), "disclosures": ("disclosures",)}
ALL_AIDS = tuple(_FIELDS)


def reading_frame(seat: Seat, reading: Reading) -> Frame:
    shown = {name: getattr(reading, name) for aid in seat.aids for name in _FIELDS[aid]}
    return {"type": "reading", "seq": reading.seq, **shown}


def latest_reading_frame(seat: Seat, up_to_seq: int) -> Frame | None:
    reading = Reading.objects.filter(game=seat.game_id, seq__lte=up_to_seq).last()
    return reading_frame(seat, reading) if reading else None
