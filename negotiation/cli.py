"""The `dealtable` command, which is also `manage.py`."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "negotiation.settings")
    try:
        execute_from_command_line()
        sys.stdout.flush()
    except BrokenPipeError:  # As in `track FILE | head`. Python would fail again as it flushed at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
