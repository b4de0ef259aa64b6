"""The frozen vectors that a GRU reads: one-hot for tags, and GloVe's or the encoder's for words."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import torch

from tracking.baselines.breakdown.features import END, SEP, TAGS
from tracking.errors import TrackingError
from tracking.files import blame


class Vectors(NamedTuple):
    rows: dict[str, int]
    table: torch.Tensor
    """Row 0 is for padding, and for words that have no vector."""


def one_hot() -> Vectors:
    return Vectors({tag: row for row, tag in enumerate(TAGS, 1)}, torch.eye(len(TAGS) + 1))


def from_encoder(words: Collection[str], device: str) -> Vectors:
    """Each word is encoded alone, so it has one vector whatever its context, as in GloVe."""
    from tracking.readers.encoder import load_encoder

    encoder, found = load_encoder(), {}
    model = encoder.model.to(device)
    with torch.no_grad():
        for word in sorted(set(words) - {SEP, END}) or ["."]:
            pieces = [piece for part in ("[CLS]", word, "[SEP]") for piece in encoder.pieces_of(part)]
            meaning = model(torch.tensor([pieces], device=device)).last_hidden_state[0].mean(0).cpu()
            found[word] = meaning / meaning.norm() * math.sqrt(len(meaning))
    return _with_tags(found)


def from_glove(path: Path, words: Collection[str]) -> Vectors:
    """Reads a line at a time, since the largest GloVe file has 5 GB."""
    found: dict[str, torch.Tensor] = {}
    width, last = 0, (0, "")
    try:
        with path.open("rb") as file:
            for number, raw in enumerate(file, 1):
                if not (line := raw.decode("utf-8-sig")).strip():
                    continue
                last = number, line
                if not width:
                    width = len(line.split()[1:])
                word, _, numbers = line.strip().partition(" ")
                # Some "words" of glove.840B hold spaces, as ". . ." does. They come after their first part.
                if word in words and word not in found:
                    with blame(f"{path}, line {number}"):
                        found[word] = _vector(numbers, width)
    except OSError as error:
        raise TrackingError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        cause = "not UTF-8 text; unpack the archive, and give the whole .txt file"
        raise TrackingError(f"{path}, line {number}: {cause}") from error
    if not found:
        raise TrackingError(
            f"{path}: it has none of the dialogues' words. A line is a word and numbers, parted by spaces."
        )
    if len(last[1].split()) <= width:
        raise TrackingError(
            f"{path}, line {last[0]}: expected a word and {width} numbers; the file is cut short"
        )
    return _with_tags(found)


def _vector(numbers: str, width: int) -> torch.Tensor:
    vector = torch.tensor([float(number) for number in numbers.split()])
    if not width or len(vector) != width or not vector.isfinite().all():
        raise ValueError(f"expected a word and {width or 'its'} numbers, as on the first line")
    return vector


def _with_tags(words: dict[str, torch.Tensor]) -> Vectors:
    """The two tags get a dimension each."""
    blocks = torch.zeros(1, 0), torch.stack(list(words.values())), torch.eye(2)
    table = torch.block_diag(*blocks)  # type: ignore[no-untyped-call]
    return Vectors({word: row for row, word in enumerate([*words, SEP, END], 1)}, table)
