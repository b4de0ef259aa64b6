"""Finds all the mentions in one message."""

from collections.abc import Iterable, Sequence

from tracking.mentions.agents import read_agents
from tracking.mentions.dates import find_days
from tracking.mentions.mention import Context, Mention
from tracking.mentions.names import find_names
from tracking.mentions.numbers import find_numbers
from tracking.mentions.presence import read_presence, read_pronouns
from tracking.mentions.vocabulary import Vocabulary


def find_mentions(vocabulary: Vocabulary, tokens: Sequence[str], context: Context) -> list[Mention]:
    """The mentions in order, none overlapping."""
    names = list(read_presence(vocabulary, find_names(vocabulary, tokens, context.topic), tokens))
    names += find_days(vocabulary.days, tokens, _covered(names))
    numbers = list(find_numbers(vocabulary, tokens, names, context))
    taken = _covered(numbers)
    names = [name for name in names if taken.isdisjoint(range(name.start, name.end))]
    mentions = read_pronouns(vocabulary, names + numbers, tokens, context.topic)
    return read_agents(vocabulary.parties, mentions, tokens, context)


def _covered(mentions: Iterable[Mention]) -> set[int]:
    return {at for mention in mentions for at in range(mention.start, mention.end)}
