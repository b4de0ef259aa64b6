"""The tables that `evaluate` prints."""

from collections.abc import Iterable, Sequence
from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table

from tracking.agreement import evaluation as agreement
from tracking.breakdown import evaluation as breakdown
from tracking.breakdown.metrics import CUTS
from tracking.tracker import Tracker


def _agreement_report(tracker: Tracker) -> str:
    headings = ["Dialogues", "Part", "Count", "Turns", "Joint accuracy", "F1", "Empty: joint", "Empty: F1"]
    rows = [
        [
            row.corpus,
            row.part,
            str(row.dialogues),
            str(row.turns),
            *map(_figure, row.tracker + row.always_empty),
        ]
        for row in agreement.evaluate(tracker)
    ]
    note = (
        "Joint accuracy is over turns, and F1 over (issue, value) pairs. Empty reports nothing.\n"
        "The states are model-labelled, and the written chats model-written."
    )
    return _render(tracker, headings, rows, note)


def _breakdown_report(tracker: Tracker) -> str:
    headings = ["Dialogues", *(f"AUC at {cut:.0%}" for cut in CUTS), "Breakdowns warned", "Deals warned"]
    rows = [
        [row.corpus, *map(_figure, row.aucs.values()), _share(row.breakdowns), _share(row.deals)]
        for row in breakdown.evaluate(tracker)
    ]
    note = "A warning counts if it comes before the last turn. The written endings are model-written."
    return _render(tracker, headings, rows, note)


REPORTS = {"agreement": _agreement_report, "breakdown": _breakdown_report}


def _figure(number: float | None) -> str:
    return "-" if number is None else f"{number:.3f}"


def _share(count: breakdown.Count) -> str:
    return f"{count.warned} of {count.total} ({count.warned / count.total:.0%})" if count.total else "-"


def _render(tracker: Tracker, headings: Sequence[str], rows: Iterable[Sequence[str]], note: str) -> str:
    table = Table(*headings, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    output = StringIO()
    Console(file=output, width=200, color_system=None).print(table)
    return f"{output.getvalue().strip()}\n\n{note}\nTracker: {tracker.version}"
