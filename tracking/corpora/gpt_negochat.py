"""GPT-Negochat, with the project's agreement labels."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tracking.corpora.folder import locate
from tracking.corpora.labelled import Labels
from tracking.dialogue import Dialogue, Issue, Turn, Value
from tracking.files import blame, read_json
from tracking.spelling import match_name
from tracking.values import place_of, value_at

_SOURCE = "the data folder of github.com/msamogh/GPT-NegoChat-Corpus"
_ACTS = dict.fromkeys(("Offer", "Accept", "Reject", "Greet", "Query", "Quit"), ())


class Act(NamedTuple):
    kind: str
    """offer, accept, reject or other."""
    issue: str | None = None
    value: Value | None = None


def read() -> Iterator[Dialogue]:
    labels = Labels("gpt-negochat")
    for path in locate("gpt-negochat/data/*.json", _SOURCE):
        with blame(str(path)):
            # Labels go by a turn's place in the file, so a turn without words is kept.
            turns = [
                Turn(speaker=turn["role"], text=turn.get("input") or "") for turn in read_json(path)["turns"]
            ]
            dialogue = Dialogue(id=path.stem, scenario=labels.scenario, turns=labels.add_to(path.stem, turns))
        yield dialogue


def read_acts() -> dict[str, list[list[Act]]]:
    """The corpus's own dialogue acts: by dialogue id, those of each turn that `read` gives."""
    issues = {issue.name: issue for issue in Labels("gpt-negochat").scenario.issues}
    acts = {}
    for path in locate("gpt-negochat/data/*.json", _SOURCE):
        with blame(str(path)):
            acts[path.stem] = [list(_acts(turn["output"], issues)) for turn in read_json(path)["turns"]]
    return acts


def _acts(output: list[dict[str, Any]], issues: dict[str, Issue]) -> Iterator[Act]:
    for written, about in (pair for act in output for pair in act.items()):
        kind = match_name(written, _ACTS, "a known act")
        if kind not in ("Offer", "Accept", "Reject"):
            yield Act("other")
        elif isinstance(about, dict):
            yield from (Act(kind.lower(), name, _value(issues[name], text)) for name, text in about.items())
        else:
            yield Act(kind.lower(), about if about in issues else None)


def _value(issue: Issue, text: str) -> Value | None:
    """The scenario's value for "90,000 USD" or "QA". "No agreement" has none."""
    place = place_of(issue, text if issue.options else "".join(filter(str.isdigit, text)))
    return None if place is None else value_at(issue, place)


def read_with_offers() -> Iterator[Dialogue]:
    """The corpus's own acts say what each turn puts forward."""
    acts = read_acts()
    for dialogue in read():
        for turn, own in zip(dialogue.turns, acts[str(dialogue.id)], strict=True):
            offers = {a.issue: a.value for a in own if a.kind == "offer" and a.issue and a.value is not None}
            turn.offers = dict(offers.items() - (turn.agreed or {}).items())
        yield dialogue


def before_rephrasing(dialogues: Iterable[Dialogue]) -> Iterator[Dialogue]:
    """The same dialogues in their first words. They keep their ids, and so their parts."""
    paths = {path.stem: path for path in locate("gpt-negochat/data/*.json", _SOURCE)}
    for dialogue in dialogues:
        originals = (turn.get("original_utterance") for turn in read_json(paths[str(dialogue.id)])["turns"])
        turns = [
            t.model_copy(update={"text": old or t.text})
            for t, old in zip(dialogue.turns, originals, strict=True)
        ]
        yield dialogue.model_copy(update={"turns": turns})
