"""Saves a retrained model with its card, and goes back to the shipped one."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tracking import settings
from tracking.errors import TrackingError
from tracking.files import digest


@contextmanager
def saving(folder: Path) -> Iterator[None]:
    """Makes the folder. Use it before training too, so as to fail then and not after."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise TrackingError(f"{folder}: cannot save the model there ({error.strerror})") from error


@contextmanager
def checkpoint_in(folder: Path, recipe: object) -> Iterator[Path]:
    """Where a training keeps its progress until it ends. Only one with the same recipe goes on from there."""
    path = folder / f"checkpoint-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}.pt"
    with saving(folder):
        yield path
        path.unlink(missing_ok=True)


def save_model(folder: Path, weights: bytes, card: Mapping[str, object]) -> Path:
    """A model that is there already is put aside, not lost."""
    path = settings.weights_in(folder)
    with saving(folder):
        draft = path.with_suffix(".part")  # a server that starts meanwhile must not read half a file
        draft.write_bytes(weights)
        if path.exists():
            _put_aside(path)
        draft.replace(path)
        path.with_suffix(".json").write_text(json.dumps(card, indent=2) + "\n")
    return path


def use_shipped() -> str:
    """Puts a retrained model aside, and says what was done."""
    path = settings.weights_in(settings.models_folder())
    if not path.exists():
        return "The shipped model is in use already."
    return (
        f"Moved the retrained model to {_put_aside(path)}. A server uses the shipped one from its next start."
    )


def _put_aside(path: Path) -> Path:
    aside = path.parent / f"aside-{digest([path])}"
    with saving(aside):
        for file in (path, path.with_suffix(".json")):
            if file.exists():
                file.replace(aside / file.name)
    return aside
