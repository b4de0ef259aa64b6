from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from negotiation.database import prepare_database
from negotiation.studies.exporting import FORMATS, ended_game_ids, export
from negotiation.studies.models import Study


class Command(BaseCommand):
    help = "Writes the ended games to a file. It can run while the server does."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", required=True, choices=FORMATS)
        parser.add_argument("--output", required=True, type=Path, metavar="PATH")
        parser.add_argument("--study", metavar="SLUG", help="Only this study's games, so no imported ones.")
        parser.add_argument("--include-bot-games", action="store_true")

    def handle(self, *args: Any, output: Path, study: str | None, **options: Any) -> None:
        if output.exists() and not output.is_file():
            raise CommandError(f"{output}: --output must be a file.")
        prepare_database()
        chosen = Study.objects.filter(slug=study).first()
        if study is not None and chosen is None:
            known = ", ".join(Study.objects.values_list("slug", flat=True))
            raise CommandError(f"There is no study called {study!r}. There are: {known}.")
        game_ids = ended_game_ids(chosen, options["include_bot_games"])
        try:
            export(game_ids, options["format"], output.resolve())
        except OSError as error:
            raise CommandError(f"{output}: can't be written: {error.strerror}.") from error
        self.stdout.write(f"Exported {len(game_ids)} games to {output}.")
