"""Compares a new model with the one in use on held-out dialogues, and installs it only if it is no worse."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tracking import settings
from tracking.dialogue import Dialogue, Reading
from tracking.markdown import markdown_table
from tracking.readers import weights
from tracking.readers.encoder import load_encoder
from tracking.readers.encoder_reader import EncoderReader
from tracking.training import scores
from tracking.training.saving import save_model

AUC = "Breakdown, mean AUC"
NOISE = 0.02
"""Any training moves the scores on other dialogues a little. A fall of more than this is a loss."""


class Check(NamedTuple):
    name: str
    dialogues: Sequence[Dialogue]
    measures: Sequence[str]
    noise: float = NOISE


def install(
    model: bytes,
    card: Mapping[str, object],
    checks: Sequence[Check],
    output: Path | None,
    report: Callable[[str], None],
) -> str:
    """Returns the comparison, and what was done. A folder `output` gets the model regardless."""
    report("Comparing it with the reader in use")
    with TemporaryDirectory() as folder:  # It is compared as it will be loaded, in half precision.
        new = settings.weights_in(Path(folder))
        new.write_bytes(model)
        figures = [list(_figures(path, checks)) for path in (settings.weights(), new)]
    rows, measured = [], [(check, measure) for check in checks for measure in check.measures]
    for (check, measure), before, after in zip(measured, *figures, strict=True):
        if before is not None or after is not None:
            loss = ((after or 0) - (before or 0)) * (1 if measure == scores.LOG_LOSS else -1)
            rows.append(
                [
                    check.name,
                    measure,
                    f"{before or 0:.3f}",
                    f"{after or 0:.3f}",
                    "worse" * (loss > check.noise),
                ]
            )
    table = markdown_table(["Held-out dialogues", "Measure", "In use", "New", ""], rows)
    if not output and (not rows or any(row[-1] for row in rows)):
        return f"{table}\n\nThe new model may be worse, so the one in use stays. --output saves it anyway."
    path = save_model(output or settings.models_folder(), model, {**card, "in use, and new": rows})
    return f"{table}\n\nSaved {path}, with its card beside it."


def _figures(path: Path, checks: Sequence[Check]) -> Iterator[float | None]:
    encoder = load_encoder()
    network, thresholds = weights.load(path, encoder.model)
    reader = EncoderReader(network.to(settings.device()), thresholds, encoder.pieces_of, str(path))
    for _, dialogues, measures, _ in checks:
        results = reader.advance([(dialogue.scenario, dialogue.turns, None) for dialogue in dialogues])
        readings = [[Reading(**fields) for fields in result.fields] for result in results]
        own, aucs = scores.Scores(dialogues, readings), scores.aucs(dialogues, readings)
        yield from (
            (aucs[-1] if aucs else None) if measure == AUC else own.value(measure) for measure in measures
        )
