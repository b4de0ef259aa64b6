from typing import Any

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest

from negotiation.rules.scenario import MAX_ISSUES, Limits

from .forms import IssueForm, IssueFormSet
from .models import Issue, Scenario

_SHORT_TEXT: Any = {models.TextField: {"widget": forms.Textarea({"rows": 4, "class": "vLargeTextField"})}}


class IssueInline(admin.StackedInline):  # type: ignore[type-arg]
    model = Issue
    form = IssueForm
    formset = IssueFormSet
    formfield_overrides = _SHORT_TEXT
    max_num = MAX_ISSUES
    fields = ["name", "aliases", "kind", "options", "depends_on", "min", "max", "step", "unit", "wants_more"]

    def get_extra(self, request: HttpRequest, obj: Scenario | None = None, **kwargs: Any) -> int:
        return 0 if obj else 1

    # An issue is part of its scenario, and needs no permissions of its own.
    def has_view_permission(self, request: HttpRequest, obj: Scenario | None = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Scenario | None = None) -> bool:
        return request.user.has_perm(f"scenarios.{'change' if obj else 'add'}_scenario")

    has_add_permission = has_delete_permission = has_change_permission


@admin.register(Scenario)
class ScenarioAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["name", "first_role", "second_role"]
    search_fields = ["name"]
    inlines = [IssueInline]
    formfield_overrides = _SHORT_TEXT
    fieldsets = [
        (None, {"fields": ["name", "story"], "description": "Changes apply to new games only."}),
        ("First role", {"fields": ["first_role", "first_brief", "first_no_deal_score"]}),
        ("Second role", {"fields": ["second_role", "second_brief", "second_no_deal_score"]}),
        ("Limits", {"fields": list(Limits.model_fields)}),
        ("Pay", {"fields": ["currency", "base_pay", "bonus_threshold", "bonus_per_point"]}),
    ]

    class Media:
        css = {"all": ["css/admin.css"]}
