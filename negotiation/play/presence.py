"""Presence is a lease, because a killed process says goodbye to nobody."""

from collections.abc import Collection
from datetime import timedelta

from django.utils import timezone

from .models import Participant

_LEASE = timedelta(seconds=5)


def renew(participant_ids: Collection[int]) -> None:
    Participant.objects.filter(id__in=participant_ids).update(present_until=timezone.now() + _LEASE)


def release(participant_id: int) -> None:
    """If the participant has a socket on another process too, that one's next sweep renews the lease."""
    Participant.objects.filter(id=participant_id).update(present_until=None)


def release_all() -> None:
    """For a server that is the only process, as it starts: whoever was connected no longer is."""
    Participant.objects.filter(present_until__gt=timezone.now()).update(present_until=None)
