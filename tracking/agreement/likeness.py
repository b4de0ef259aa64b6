"""How like the scenario's names a message's words are. This finds options that are named in other words."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tracking.agreement.candidates import BLANK, Term, first_terms
from tracking.agreement.clues import Clues
from tracking.dialogue import Issue, Option, Scenario
from tracking.encoder import WIDTH, Encoded, Encoder, Words

FIGURES = 4
_SHARPNESS = 20


@dataclass(frozen=True)
class Names:
    """A row for each issue, under its blank, and for each option that is always a candidate."""

    rows: dict[Term, int]
    meanings: Tensor
    rivals: Tensor
    """Whether two rows compete: two issues, or two options of one."""


def embed_names(scenario: Scenario, encoder: Encoder) -> Names:
    terms, issues = first_terms(scenario), scenario.issues
    texts = [_text(issues[n] if place == BLANK else issues[n].options[place]) for n, place in terms]
    encoded = encoder.encode(texts)
    groups = torch.tensor([BLANK if place == BLANK else issue for issue, place in terms])
    return Names(
        {term: row for row, term in enumerate(terms)},
        torch.stack([encoded[text].meaning for text in texts]),
        (groups[:, None] == groups).fill_diagonal_(False),
    )


def compare(
    names: Names, turns: Sequence[Clues], encoded: Sequence[Encoded], words: Tensor
) -> tuple[Tensor, Tensor]:
    """For each turn and name: the figures, and where among the words to look.

    The figures are the likeness of the closest word and of the whole message, and each one's lead over the
    rivals'. `words` has the turns' vectors, padded.
    """
    unread = torch.zeros(words.shape[:2], dtype=torch.bool)
    for row, clues in zip(unread, turns, strict=True):
        linked = {link.word for link in clues.links}
        row[[at for at, word in enumerate(clues.words) if word.isalpha() and at not in linked]] = True
    by_word = (normalize(words[..., WIDTH:], dim=2) @ names.meanings.T).mT.clamp(min=0) * unread[:, None]
    whole = torch.stack([text.meaning for text in encoded]) @ names.meanings.T
    both = torch.stack([by_word.amax(2), whole], 2)
    lead = both - (both[:, None] * names.rivals[:, :, None]).amax(2)
    # Padding must count for nothing, or the length of a later message would show in an earlier one.
    attention = (_SHARPNESS * by_word).exp() * unread[:, None]
    where = by_word * attention / (1 + attention.sum(2, keepdim=True))
    return 3 * torch.cat([both, lead], 2), where


def _text(named: Issue | Option) -> Words:
    return (", ".join([named.name, *named.aliases]).encode(errors="replace").decode(),)
