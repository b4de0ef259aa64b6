"""Finds all the mentions in one message."""

from collections.abc import Mapping, Sequence

from tracking.mentions.mention import Mention
from tracking.mentions.names import find_names
from tracking.mentions.numbers import find_numbers
from tracking.mentions.vocabulary import Vocabulary


def find_mentions(
    vocabulary: Vocabulary, tokens: Sequence[str], topic: Mapping[int, int | None]
) -> list[Mention]:
    """The mentions in order, none overlapping.

    `topic` maps each issue under discussion to the place last named for it, if any. It settles
    bare numbers and everyday words.
    """
    names = find_names(vocabulary, tokens, topic)
    numbers = list(find_numbers(vocabulary, tokens, names, topic))
    taken = {at for number in numbers for at in range(number.start, number.end)}
    names = [name for name in names if taken.isdisjoint(range(name.start, name.end))]
    return sorted(names + numbers, key=lambda mention: mention.start)
