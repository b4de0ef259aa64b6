from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from .models import Study


@admin.register(Study)
class StudyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["name", "scenario", "state", "join_link"]
    fields = ["name", "join_link", "scenario", "state", "lobby_seconds"]
    readonly_fields = ["join_link"]

    def join_link(self, study: Study) -> str:
        return format_html('<a href="{0}">{0}</a>', reverse("join", args=[study.slug]))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Study | None = None) -> bool:
        return False
