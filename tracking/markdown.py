"""Writes a table as Markdown, which also reads well in a terminal."""

from collections.abc import Iterable, Sequence
from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    table = Table(*headings, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    output = StringIO()
    Console(file=output, width=200, color_system=None, markup=False, emoji=False).print(table)
    return output.getvalue().strip()
