import math
import sys


def percentile(values, share):
    """By nearest rank, so it is always a value that was measured."""
    return sorted(values)[math.ceil(share * len(values)) - 1]


def report(*rows):
    """Print (measure, figure, limit) rows, and fail if a figure is not under its limit."""
    for measure, figure, limit in rows:
        verdict = "" if limit is None else f"under {limit}" if figure < limit else f"MISSED: limit {limit}"
        print(f"{measure:<44}{figure:>10.1f}  {verdict}")
    sys.exit(any(limit is not None and not figure < limit for _, figure, limit in rows))
