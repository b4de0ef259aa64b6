"""GPT-Negochat, with the project's agreement labels."""

from collections.abc import Iterator

from tracking.corpora.folder import locate
from tracking.corpora.labelled import Labels
from tracking.dialogue import Dialogue, Turn
from tracking.files import blame, read_json

_SOURCE = "the data folder of github.com/msamogh/GPT-NegoChat-Corpus"


def read() -> Iterator[Dialogue]:
    labels = Labels("gpt-negochat")
    for path in locate("gpt-negochat/data/*.json", _SOURCE):
        with blame(str(path)):
            # Labels go by a turn's place in the file, so a turn without words is kept.
            turns = [
                Turn(speaker=turn["role"], text=turn.get("input") or "") for turn in read_json(path)["turns"]
            ]
            dialogue = labels.dialogue(path.stem, turns)
        yield dialogue
