"""The chat of more JobInterview games. The file has no speakers, so they are model-labelled too."""

import hashlib
from collections.abc import Iterator

from tracking.corpora.folder import LABELS, locate
from tracking.corpora.labelled import Labels, with_states
from tracking.dialogue import Dialogue, Turn
from tracking.files import read_json, read_lines

_SOURCE = "the JobInterview chats, one a line, from github.com/DSincerity/SysEval-NegoLLMs"
_ROLES = {"r": "recruiter", "w": "worker"}


def read() -> Iterator[Dialogue]:
    """The labelled games only. A game's labels go by a digest of its line."""
    scenario, labelled = Labels("jobinterview").scenario, read_json(LABELS / "jobinterview-texts.json")
    [path] = locate("jobinterview/texts.txt", _SOURCE)
    for _, line in read_lines(path):
        key = hashlib.sha256(line.strip().encode()).hexdigest()[:10]
        if labels := labelled.pop(key, None):
            texts = line.replace("<end>", "").split("<sep>")[1:]
            turns = [
                Turn(
                    speaker=_ROLES[speaker],
                    text=text.strip(),
                    offers=labels.get("offers", {}).get(str(n), {}),
                )
                for n, (speaker, text) in enumerate(zip(labels["speakers"], texts, strict=True))
            ]
            yield Dialogue(id=key, scenario=scenario, turns=with_states(turns, labels.get("agreements", {})))
