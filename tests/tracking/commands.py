from io import StringIO

from django.core.management import call_command


def run(*arguments, stderr=None):
    output = StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=stderr or StringIO())
    return output.getvalue()


def rows(report):
    """A printed table's cells, by each row's first."""
    table = [line.split("|")[1:-1] for line in report.splitlines() if "|" in line]
    return {cells[0].strip(): [cell.strip() for cell in cells[1:]] for cells in table[2:]}
