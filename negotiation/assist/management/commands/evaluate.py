from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from tracking import Tracker
from tracking.errors import TrackingError
from tracking.reports import REPORTS


class Command(BaseCommand):
    help = "Score one of the tracker's readers on the corpora in DEALTABLE_CORPORA."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("reader", choices=list(REPORTS), help="the reader to score")

    def handle(self, *args: Any, reader: str, **options: Any) -> None:
        try:
            self.stdout.write(REPORTS[reader](Tracker()))
        except TrackingError as error:
            raise CommandError(error) from error
