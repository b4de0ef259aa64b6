"""Reads the monitor's pages as staff do: by their words."""

import html
import re
from datetime import timedelta
from uuid import uuid4

from django.urls import reverse
from django.utils import timezone

from negotiation.assist import batches
from negotiation.assist.models import Progress
from negotiation.play.models import Game, Participant, Seat
from negotiation.studies.models import Enrolment, LedgerEntry, StudyGame
from tracking.dialogue import Reading

NOT_ENGLISH = Reading(agreed={}, breakdown=None, warn=False, unread="The chat is not in English.")


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def monitor(client, study):
    """The words about tracking, about real people, and about simulated ones."""
    page = client.get(reverse("monitor", args=[study.pk]), headers={"X-Live": "1"})
    assert page.status_code == 200
    return [*map(words, re.split(r"<section[^>]*>", page.text)), ""][:3]


def game_page(client, game, **query):
    return client.get(reverse("monitor-game", args=[game.pk]), query)


def send_notice(client, url, text, key=None):
    return client.post(url, {"text": text, "key": key or uuid4()}, follow=True)


class Script:
    """A tracker that reads each new turn as it is told to."""

    version = "scripted"

    def __init__(self, monkeypatch):
        self.turns = []
        monkeypatch.setattr(batches, "advance", Script.advance)

    def read(self, **reading):
        self.reading = Reading(**{"agreed": {}, "breakdown": 0.1, "warn": False} | reading)
        batches.track_unread(self)

    def advance(self, jobs):
        self.turns += [turn for _, turns, _ in jobs for turn in turns]
        return [([self.reading] * len(turns), {}) for _, turns, _ in jobs]


def add_ended_games(study, count):
    """Each of the two players is owed $3."""
    now, rules = timezone.now(), study.rules
    ended = {"started_at": now, "ends_at": now, "ended_at": now, "absence_limit": timedelta(0)}
    scenario = rules.model_dump(mode="json")
    games = Game.objects.bulk_create(
        Game(kind="people", scenario=scenario, outcome="deal", **ended) for _ in range(count)
    )
    StudyGame.objects.bulk_create(StudyGame(game=game, study=study) for game in games)
    Progress.objects.bulk_create(Progress(game=game, finished=True) for game in games)
    for role in rules.role_names:
        people = Participant.objects.bulk_create(Participant() for _ in games)
        Seat.objects.bulk_create(
            Seat(game=game, role=role, participant=person, preferences={})
            for game, person in zip(games, people, strict=True)
        )
        done = {"stage": "done", "ending": "finished", "entered_lobby_at": now, "waiting_since": now}
        Enrolment.objects.bulk_create(Enrolment(participant=person, study=study, **done) for person in people)
        LedgerEntry.objects.bulk_create(
            LedgerEntry(enrolment_id=person.pk, reason="base", amount=3, currency="$", time=now)
            for person in people
        )
