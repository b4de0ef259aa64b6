"""The plain pages before and after a game."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from negotiation.play.models import Seat
from negotiation.rules.deal_space import DealSpace
from negotiation.scenarios.plot import deal_plot
from negotiation.studies import completion, ledger, steps
from negotiation.studies.models import Enrolment
from negotiation.studies.questionnaire import Questionnaire
from negotiation.studies.steps import Step

from .context import page_context
from .question_form import QuestionsForm

_TEMPLATES = {Step.CONSENT: "consent", Step.INSTRUCTIONS: "instructions", Step.PRACTICE: "practice"}


def step_page(request: HttpRequest, enrolment: Enrolment, step: Step) -> HttpResponse:
    """Show the step that is due, or take its form."""
    study = enrolment.study
    attempt = enrolment.quiz_tries + 1 if step == Step.QUIZ else 1
    questionnaire = Questionnaire(enrolment, step, attempt)
    form = QuestionsForm(questionnaire)
    if request.method == "POST":
        if (request.POST.get("step"), request.POST.get("attempt", "1")) != (step, str(attempt)):
            return redirect(request.path)  # From a page that is out of date.
        form = QuestionsForm(questionnaire, request.POST)
        if form.is_valid():
            return _submit(request, enrolment, step, form, attempt)
    order = steps.before_the_lobby(study)
    seat = Seat.objects.current_of(enrolment.pk).select_related("game").first()
    context = {
        **page_context(study, seat.game if seat else None),
        "step": step,
        "progress": {"at": order.index(step) + 1, "of": len(order)} if step in order else None,
        "form": form,
        "attempt": attempt,
        "tries_left": max(1, study.quiz_tries - attempt + 1),
        "wrong": form.wrong,
        "practising": enrolment.practice_id is not None,
    }
    return render(request, f"web/steps/{_TEMPLATES.get(step, 'questions')}.html", context)


def _submit(
    request: HttpRequest, enrolment: Enrolment, step: Step, form: QuestionsForm, attempt: int
) -> HttpResponse:
    agreed = request.POST.get("agree")
    if step != Step.CONSENT or agreed == "yes":
        steps.complete(enrolment.pk, step, form.values(), attempt)
    elif agreed == "no":
        steps.decline(enrolment.pk)
    enrolment.refresh_from_db()
    if step == Step.PRACTICE and enrolment.practice:
        return redirect("play", token=enrolment.practice.token)
    return redirect(request.path)


def last_page(request: HttpRequest, enrolment: Enrolment) -> HttpResponse:
    study = enrolment.study
    seat = Seat.objects.current_of(enrolment.pk).select_related("game").first()
    entries = enrolment.ledger.all() if study.pays else enrolment.ledger.none()
    context = page_context(study, seat.game if seat else None)
    plots = seat and context["study"].show_frontier and not enrolment.erased_at
    context |= {
        "enrolment": enrolment,
        "entries": entries,
        "total": ledger.total(entries),
        "exit": completion.exit_of(enrolment),
        "earned_base": completion.earns_base_pay(study, completion.way_of(enrolment)),
        "played": seat is not None,
        "plot": _plot(seat) if seat and plots else None,
    }
    return render(request, "web/steps/end.html", context)


def _plot(seat: Seat) -> dict[str, Any] | None:
    """It shows the partner's score, from which their limit would follow."""
    game = seat.game
    if game.rules.has_limits:
        return None
    space = DealSpace(game.rules, {other.role: other.own_preferences for other in game.seats.all()})
    return deal_plot(space, game.terms, viewer=seat.role)
