"""The plain pages before and after a game, and the form of a quiz or a survey."""

from collections.abc import Iterable, Iterator
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from negotiation.play.models import Seat
from negotiation.rules.deal_space import DealSpace
from negotiation.scenarios.plot import deal_plot
from negotiation.studies import completion, ledger, steps
from negotiation.studies.models import Enrolment, Question
from negotiation.studies.steps import Step
from negotiation.studies.text_field import TextField

from .context import page_context

_MOST_CHARACTERS = 5000
_TEMPLATES = {Step.CONSENT: "consent", Step.INSTRUCTIONS: "instructions", Step.PRACTICE: "practice"}


class _QuestionsForm(forms.Form):
    def __init__(self, questions: Iterable[Question], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._questions = list(questions)
        for question in self._questions:
            self.fields[question.field_name] = _field(question)

    def rows(self) -> Iterator[tuple[Question, forms.BoundField]]:
        return ((question, self[question.field_name]) for question in self._questions)

    def answers(self) -> dict[Question, str]:
        return {question: self.cleaned_data[question.field_name] for question in self._questions}


def _field(question: Question) -> forms.Field:
    options: dict[str, Any] = {
        "required": question.required or question.part == Question.Part.QUIZ,
        "error_messages": {"required": "Please answer this.", "invalid_choice": "Choose one of these."},
    }
    if question.kind == Question.Kind.TEXT:
        return TextField(max_length=_MOST_CHARACTERS, widget=forms.Textarea({"rows": 3}), **options)
    choices = [(option, option) for option in question.options]
    return forms.ChoiceField(choices=choices, widget=forms.RadioSelect, **options)


def step_page(request: HttpRequest, enrolment: Enrolment, step: Step) -> HttpResponse:
    """Show the step that is due, or take its form."""
    study = enrolment.study
    questions = study.questions.filter(part=step)
    attempt = enrolment.quiz_tries + 1 if step == Step.QUIZ else 1
    last_try = list(enrolment.answers.filter(question__part=step, attempt=attempt - 1))
    form = _QuestionsForm(
        questions, initial={answer.question.field_name: answer.value for answer in last_try}
    )
    if request.method == "POST":
        if (request.POST.get("step"), request.POST.get("attempt", "1")) != (step, str(attempt)):
            return redirect(request.path)  # From a page that is out of date.
        form = _QuestionsForm(questions, request.POST)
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
        "wrong": [answer.question for answer in last_try if not answer.correct],
        "practising": enrolment.practice_id is not None,
    }
    return render(request, f"web/steps/{_TEMPLATES.get(step, 'questions')}.html", context)


def _submit(
    request: HttpRequest, enrolment: Enrolment, step: Step, form: _QuestionsForm, attempt: int
) -> HttpResponse:
    agreed = request.POST.get("agree")
    if step != Step.CONSENT or agreed == "yes":
        steps.complete(enrolment.pk, step, form.answers(), attempt)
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
