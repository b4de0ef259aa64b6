from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from tracking.errors import TrackingError
from tracking.settings import models_folder


class Command(BaseCommand):
    help = "Retrain a model on the corpora in DEALTABLE_CORPORA. A server uses it from its next start."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("reader", choices=["breakdown"], help="the reader whose model to train")
        parser.add_argument(
            "--output",
            type=Path,
            metavar="FOLDER",
            help="where to save (default: models/ in the data folder)",
        )
        parser.add_argument("--epochs", type=int, default=40, help="at most this many (default: 40)")
        parser.add_argument("--seed", type=int, default=0)

    def handle(self, *args: Any, output: Path | None, epochs: int, seed: int, **options: Any) -> None:
        if epochs < 1:
            raise CommandError("--epochs must be 1 or more")
        if not 0 <= seed < 2**32:
            raise CommandError(f"--seed must be from 0 to {2**32 - 1}")

        from tracking.breakdown.training import train  # imports torch, which --help can do without

        try:
            weights = train(output or models_folder(), self._report, epochs=epochs, seed=seed)
        except TrackingError as error:
            raise CommandError(error) from error
        self.stdout.write(f"Saved {weights}, with its card beside it.")

    def _report(self, progress: str) -> None:
        self.stderr.write(progress, style_func=str)
