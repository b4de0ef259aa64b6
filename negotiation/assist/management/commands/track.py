import json
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from tracking import Tracker
from tracking.errors import TrackingError
from tracking.files import read_dialogues


class Command(BaseCommand):
    help = "Read dialogues from a JSON Lines file, and print a line of readings for each."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="one dialogue a line")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            dialogues = read_dialogues(file, labels=False)
            results = Tracker().read(dialogues)
        except TrackingError as error:
            raise CommandError(error) from error
        for dialogue, readings in zip(dialogues, results, strict=True):
            turns = [reading.model_dump() for reading in readings]
            self.stdout.write(json.dumps({"id": dialogue.id, "turns": turns}))
