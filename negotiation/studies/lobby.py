"""Joining, waiting and pairing. The study's row is the lobby's lock, across processes."""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from negotiation.assist.frames import ALL_AIDS
from negotiation.play import clock, news
from negotiation.play.actions import start_game
from negotiation.play.models import Participant

from .models import Enrolment, Study

Stage = Enrolment.Stage


@transaction.atomic
def join(study: Study, wants_bot: bool = False) -> Participant:
    participant = Participant.objects.create()
    Enrolment.objects.create(participant=participant, study=study, wants_bot=wants_bot)
    return participant


def enter(participant_id: int) -> None:
    """Begin or resume the wait, and pair at once if someone is there. Does nothing once the wait is over."""
    enrolments = Enrolment.objects.filter(pk=participant_id, stage__in=[Stage.JOINED, Stage.WAITING])
    if enrolment := enrolments.first():
        with transaction.atomic():
            study, now = _lock(enrolment.study_id), timezone.now()
            enrolments.filter(stage=Stage.JOINED).update(stage=Stage.WAITING, waiting_since=now)
            _seat_those_present(study, now)


def studies_with_a_lobby() -> set[int]:
    return set(Enrolment.objects.filter(stage=Stage.WAITING).values_list("study", flat=True))


@transaction.atomic
def review(study_id: int, now: datetime) -> None:
    """Pair those who can be, and release those who have waited long enough."""
    study = _lock(study_id)
    _seat_those_present(study, now)
    long_ago = now - timedelta(seconds=study.lobby_seconds)
    _end_wait(
        list(study.enrolments.filter(stage=Stage.WAITING, waiting_since__lte=long_ago)), Stage.NO_PARTNER
    )


def postpone_waits(gap: timedelta, now: datetime, **kwargs: Any) -> None:
    for study_id in sorted(studies_with_a_lobby()):
        clock.postpone(_lock(study_id).enrolments.filter(stage=Stage.WAITING), "waiting_since", gap, now)


def _lock(study_id: int) -> Study:
    # `no_key` lets people join meanwhile: their rows only need the study to go on existing.
    return Study.objects.select_for_update(no_key=True).get(id=study_id)


def _seat_those_present(study: Study, now: datetime) -> None:
    waiting = study.enrolments.filter(stage=Stage.WAITING).select_related("participant")
    if not study.is_open:
        _end_wait(list(waiting), Stage.STUDY_CLOSED)
        return
    present = list(waiting.filter(participant__present_until__gt=now).order_by("waiting_since", "pk"))
    people = [enrolment for enrolment in present if not enrolment.wants_bot]
    tables = [[enrolment] for enrolment in present if enrolment.wants_bot]
    tables += [list(pair) for pair in zip(people[::2], people[1::2], strict=False)]
    for table in tables:
        second = table[1].participant if len(table) == 2 else None
        start_game(study.scenario.to_rules(), table[0].participant, second, ALL_AIDS)
        _end_wait(table, Stage.SEATED)


def _end_wait(enrolments: list[Enrolment], stage: Enrolment.Stage) -> None:
    ids = [enrolment.pk for enrolment in enrolments]
    Enrolment.objects.filter(pk__in=ids).update(stage=stage, waited_until=timezone.now())
    news.publish_after_commit([(participant_id, news.LOOK_AGAIN) for participant_id in ids])
