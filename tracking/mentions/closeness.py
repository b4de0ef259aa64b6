"""How strongly the words around an amount tie it to each issue."""

from collections.abc import Mapping, Sequence

from tracking.mentions.amounts import Amount
from tracking.mentions.english import FUNCTION_WORDS, stem, words
from tracking.mentions.mention import Mention
from tracking.mentions.tokens import SENTENCE_ENDS, is_number
from tracking.mentions.units import Scale

_REACH = 10
_SIGNS = words("$ € £ ¥ ₹")
_LINKS = words("for of in as the a an on per / my your")
_BREAKS = SENTENCE_ENDS | words(", and but if with")


def closeness_of(
    amount: Amount, tokens: Sequence[str], named: Mapping[int, Mention], scales: Mapping[int, Scale]
) -> dict[int, int]:
    """From 1 to 4. A word that only hints at an issue ("min 60", "30 down") gives 2 or 3."""
    closeness = _by_names(amount, tokens, named)
    for side in (range(amount.start - 1, amount.start - 4, -1), range(amount.end, amount.end + 3)):
        for at in side:
            if not 0 <= at < len(tokens) or tokens[at] in _BREAKS or is_number(tokens[at]) or at in named:
                break
            for issue, scale in scales.items():
                if stem(tokens[at]) in scale.hints:
                    closeness[issue] = max(3 if at == amount.start - 1 else 2, closeness.get(issue, 0))
    return closeness


def _by_names(amount: Amount, tokens: Sequence[str], named: Mapping[int, Mention]) -> dict[int, int]:
    """How strongly the issues named around the number claim it, from 1 to 4."""
    closeness: dict[int, int] = {}
    strength = 3
    for at in range(amount.start - 1, max(-1, amount.start - 1 - 2 * _REACH), -1):
        if tokens[at] in SENTENCE_ENDS or amount.start - at > _REACH:
            if closeness:
                break
            strength = min(strength, 2)
        if tokens[at] in SENTENCE_ENDS or tokens[at] == ",":
            strength = min(strength, 2 if not closeness else 1)
        if at in named:
            closeness.setdefault(named[at].issue, strength)
        if at in named or tokens[at] in ("and", "but", "with") or is_number(tokens[at]):
            strength = 1
    claimed = 3 in closeness.values()

    strength = 4
    for at in range(amount.start + 1, min(len(tokens), amount.end + _REACH)):
        if tokens[at] in SENTENCE_ENDS:
            break
        if at in named:
            name = named[at]
            # In "rent 900 deposit 500", the second name belongs to the second number.
            following = [
                t for t in tokens[name.end : name.end + 3] if t not in _SIGNS and t not in ("of", "at", ":")
            ]
            taken = claimed and bool(following) and is_number(following[0])
            closeness[name.issue] = max(closeness.get(name.issue, 0), 1 if taken else strength)
            strength = strength if at < amount.end else 1
        elif (
            at >= amount.end
            and tokens[at] not in _LINKS
            and (tokens[at] in FUNCTION_WORDS or not tokens[at].isalpha())
        ):
            strength = 1
    return closeness
