import re

import pytest
from django.core.management import call_command

from negotiation.play.models import Participant
from negotiation.rules.scenario import job_interview
from negotiation.studies.models import Study


@pytest.fixture(autouse=True)
def _open_demo(db):
    Study.objects.update(state="open")


def test_each_join_makes_a_participant_with_no_cookie(client):
    first, second = client.get("/join/demo/"), client.get("/join/demo/")
    assert re.fullmatch(r"/play/[\w-]{32}/", first.url) and first.url != second.url
    assert not first.cookies


def test_the_play_page_is_not_cached_and_holds_no_brief(client):
    page = client.get("/join/demo/", follow=True)
    assert "no-store" in page["Cache-Control"] and page["Referrer-Policy"] == "same-origin"
    assert not any(role.brief[:30] in page.content.decode() for role in job_interview().roles)


@pytest.mark.parametrize("path", ["/play/unknown/", "/play/%00/", "/join/unknown/"])
def test_an_outsider_gets_404(client, path):
    assert client.get(path).status_code == 404


def test_a_closed_study_admits_nobody(client):
    Study.objects.update(state="closed")
    assert client.get("/join/demo/").status_code == 403
    assert not Participant.objects.exists()


def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)
