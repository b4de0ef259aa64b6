from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_safe

from negotiation.play.frames import public_scenario
from negotiation.play.models import Game
from negotiation.studies import lobby
from negotiation.studies.models import DEMO, Enrolment, Study


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    study = get_object_or_404(Study, slug=DEMO)
    return render(
        request, "home.html", {"study": study, "scenario": public_scenario(study.scenario.to_rules())}
    )


@require_GET
@never_cache
def join(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    if not study.is_open:
        return render(request, "closed.html", {"study": study}, status=403)
    participant = lobby.join(study, wants_bot=request.GET.get("partner") == "bot")
    return redirect("play", token=participant.token)


@require_safe
@never_cache
def play(request: HttpRequest, token: str) -> HttpResponse:
    enrolment = get_object_or_404(
        Enrolment.objects.select_related("study__scenario"), participant__token=token
    )
    study = enrolment.study
    game = Game.objects.filter(seats__participant=enrolment.pk).first()
    context = {
        "study": study,
        "scenario": public_scenario(game.rules if game else study.scenario.to_rules()),
        "socket_path": f"/ws/v1/{token}/",
        "bot": enrolment.wants_bot,
        "entered": enrolment.stage != Enrolment.Stage.JOINED,
        "lobby_seconds": study.lobby_seconds,
        "trying_out": not settings.DATABASE_URL,  # Real participants must not be told how to play themselves.
    }
    return render(request, "play.html", context)


@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Games need the database, and nothing else."""
    try:
        Study.objects.exists()
    except DatabaseError:
        return HttpResponse("The database is unavailable.\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")
