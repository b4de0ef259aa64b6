"""The text that T5 reads and writes, and its training examples.

It reads the previous state and a window of utterances. It writes what the paper calls an A-Lev span: a domain
prefix, then the fewest edits that turn that state into the next.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from pydantic import BaseModel

from tracking.corpora.gpt_negochat import Act
from tracking.dialogue import Dialogue, Issue, Scenario, Turn, Value
from tracking.errors import TrackingError
from tracking.values import count_values, place_of, value_at

Agreed = dict[str, Value]
Edits = Mapping[str, Value | None]
"""None deletes an issue."""
Acts = Mapping[str, Sequence[Sequence[Act]]]
"""By dialogue id, each turn's dialogue acts."""

NEGOTIATION, MULTIWOZ = "negotiation", "booking"
_DELETE = "NULL"
_WINDOW = 3
_UTTERANCE_CHARACTERS = 600
# The paper's <EOB>, <EOU> and <SOB>, as spare tokens that every T5 already has.
_END_STATE, _END_UTTERANCE, _START_SPAN = "<extra_id_10>", "<extra_id_11>", "<extra_id_12>"


class Example(NamedTuple):
    prompt: str
    answer: str


class Context(BaseModel):
    agreed: Agreed = {}
    speaker: str | None = None
    utterances: list[str] = []

    def hear(self, turn: Turn) -> None:
        """A turn by the last speaker lengthens their utterance, of which only the end is kept."""
        words = _words(turn)
        if turn.speaker == self.speaker:
            words = f"{self.utterances.pop()} {words}".strip()
        self.speaker = turn.speaker
        self.utterances = [*self.utterances, words[-_UTTERANCE_CHARACTERS:]][-_WINDOW:]

    def generation_prompt(self, domain: str) -> str:
        return f"summarize: {self._body(domain)}"

    def classification_prompt(self, edits: Edits) -> str:
        span = write(NEGOTIATION, edits)
        return f"yes or no: {self._body(NEGOTIATION)} {span}{_END_STATE} is this belief correct?"

    def _body(self, domain: str) -> str:
        window = "".join(f" {utterance}{_END_UTTERANCE}" for utterance in self.utterances)
        return f"{write(domain, self.agreed)}{_END_STATE}{window}{_START_SPAN}"


def generation(dialogues: Iterable[Dialogue], domain: str = NEGOTIATION) -> list[Example]:
    """Examples for the GEN objective."""
    return [
        Example(context.generation_prompt(domain), write(domain, edits))
        for dialogue in dialogues
        for context, edits in _labelled_turns(dialogue)
    ]


def classification(dialogues: Iterable[Dialogue], random: Random) -> list[Example]:
    """Examples for the CLF objective: each turn with its own span or a wrong one, at even odds."""
    examples = []
    for dialogue in dialogues:
        for context, edits in _labelled_turns(dialogue):
            right, shown = random.random() < 0.5, edits
            if not right:  # One edit drawn from the scenario, or no edit where the draw happens to be right.
                issue = random.choice(dialogue.scenario.issues)
                drawn = {issue.name: value_at(issue, random.randrange(count_values(issue)))}
                shown = {} if drawn == edits else drawn
            examples.append(Example(context.classification_prompt(shown), "yes" if right else "no"))
    return examples


def single_turn(dialogues: Iterable[Dialogue], acts: Acts) -> list[Example]:
    """Examples for the experiment of section 4.2: dialogue acts and their values from one utterance."""
    return [
        Example(f"dialogue acts: {turn.text}", "; ".join(map(_write_act, turn_acts)))
        for dialogue in dialogues
        for turn, turn_acts in zip(dialogue.turns, acts[str(dialogue.id)], strict=True)
    ]


def difference(before: Agreed, after: Agreed) -> Edits:
    return {issue: after.get(issue) for issue in before | after if before.get(issue) != after.get(issue)}


def write(domain: str, edits: Edits) -> str:
    """Such as "negotiation salary = 90,000; working hours = NULL". A state is written the same way."""
    pairs = (f"{spell(issue)} = {spell(edits[issue])}" for issue in sorted(edits))
    return f"{domain} {'; '.join(pairs)}".strip()


def apply(span: str, before: Agreed, scenario: Scenario) -> Agreed:
    """The state after the span. If any of it is malformed or not allowed, the state is as it was."""
    domain, _, body = span.strip().partition(" ")
    if domain != NEGOTIATION or not body:
        return dict(before)
    issues = {_key(issue.name): issue for issue in scenario.issues}
    after = dict(before)
    for edit in body.split(";"):
        name, _, text = edit.partition("=")
        if (issue := issues.get(_key(name))) is None:
            return dict(before)
        if text.strip() == _DELETE:
            after.pop(issue.name, None)
        elif (value := _value(issue, text)) is not None:
            after[issue.name] = value
        else:
            return dict(before)
    return after


def spell(value: Value | None) -> str:
    """A name or a value, in characters that T5's vocabulary has and that no span uses as a separator."""
    if value is None:
        return _DELETE
    if not isinstance(value, str):
        return f"{value:,}"
    plain = unicodedata.normalize("NFKD", value).encode("ascii", "ignore").decode().lower()
    return " ".join(re.findall(r"[a-z0-9.,:%$&+#'/-]+", plain))


def check_spelling(scenario: Scenario) -> None:
    issues = [issue.name for issue in scenario.issues]
    for names in (issues, *([option.name for option in issue.options] for issue in scenario.issues)):
        keys = list(map(_key, names))
        for name, key in zip(names, keys, strict=True):
            if not key or keys.count(key) > 1:
                raise TrackingError(
                    f"T5 cannot tell {name!r} from other names: it spells in Latin letters and digits, "
                    "without case or accents. Rename it."
                )


def _key(name: str) -> str:
    return spell(name).replace(" ", "")


def _value(issue: Issue, text: str) -> Value | None:
    if issue.options:
        return next((option.name for option in issue.options if _key(option.name) == _key(text)), None)
    place = place_of(issue, text.replace(",", "").replace(" ", ""))
    return None if place is None else value_at(issue, place)


def _words(turn: Turn) -> str:
    if turn.reject:
        return "I reject your proposal."
    if turn.proposal is not None:
        terms = {name: v for name, v in turn.proposal.items() if not isinstance(v, dict | None)}
        return write("I propose", terms)
    # Without "<", a message cannot spell one of the markers.
    return " ".join((turn.text or "").replace("<", " ").split())


def _write_act(act: Act) -> str:
    if act.issue is None:
        return act.kind
    return f"{act.kind} {spell(act.issue)}" + ("" if act.value is None else f" = {spell(act.value)}")


def _labelled_turns(dialogue: Dialogue) -> Iterator[tuple[Context, Edits]]:
    context = Context()
    for turn in dialogue.turns:
        context.hear(turn)
        if turn.agreed is not None:
            yield context, difference(context.agreed, turn.agreed)
            context.agreed = turn.agreed
