"""Training examples for the GEN and CLF objectives."""

from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from tracking.baselines.agreement import spans
from tracking.baselines.agreement.context import Context
from tracking.dialogue import Dialogue, Issue, Scenario, Value
from tracking.values import bounds, value_at


class Example(NamedTuple):
    prompt: str
    answer: str


def generation(dialogues: Iterable[Dialogue], domain: str = spans.NEGOTIATION) -> list[Example]:
    return [
        Example(context.generation_prompt(domain), spans.write(domain, edits))
        for dialogue in dialogues
        for context, edits in _labelled_turns(dialogue)
    ]


def classification(dialogues: Iterable[Dialogue], random: Random) -> list[Example]:
    """Each turn with its own span or a wrong one, at even odds."""
    examples = []
    for dialogue in dialogues:
        for context, edits in _labelled_turns(dialogue):
            right = random.random() < 0.5
            shown = edits if right else _distractor(edits, dialogue.scenario, random)
            prompt = context.classification_prompt(spans.NEGOTIATION, spans.write(spans.NEGOTIATION, shown))
            examples.append(Example(prompt, "yes" if right else "no"))
    return examples


def _labelled_turns(dialogue: Dialogue) -> Iterator[tuple[Context, spans.Edits]]:
    context = Context()
    for turn in dialogue.turns:
        context.hear(turn)
        if turn.agreed is not None:
            yield context, spans.difference(context.agreed, turn.agreed)
            context.agreed = turn.agreed


def _distractor(edits: spans.Edits, scenario: Scenario, random: Random) -> spans.Edits:
    """One edit drawn from the ontology, or no edit where the draw happens to be right."""
    issue = random.choice(scenario.issues)
    drawn = {issue.name: _any_value(issue, random)}
    return {} if drawn == edits else drawn


def _any_value(issue: Issue, random: Random) -> Value:
    if issue.options:
        return random.choice(issue.options).name
    low, high, step = bounds(issue)
    return value_at(issue, random.randint(0, (high - low) // step))
