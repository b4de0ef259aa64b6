"""A run of one dialogue's turns, as tensors for the network."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tracking.agreement import likeness
from tracking.agreement.candidates import BLANK, Candidate
from tracking.agreement.clues import Clues, Link
from tracking.dialogue import Scenario
from tracking.encoder import WIDTH, Encoded, Words
from tracking.mentions.vocabulary import Vocabulary, vocabulary_of

KINDS = ("plain", "maybe", "issue", "thing", "value")
VIEWS = 3
FACTS = 16 + 2 * likeness.FIGURES
FINDINGS = 27
_SILENCE = Encoded(torch.zeros(1, 2 * WIDTH), torch.zeros(WIDTH))


class Sheet(NamedTuple):
    """In the shapes, T counts turns, W words and C candidates."""

    words: list[Tensor]
    """Each turn's vectors."""
    kinds: list[Tensor]
    """What each word is, of the KINDS."""
    views: Tensor
    """(T, C, VIEWS, W): weights on the words that name the candidate, a rival value, and their issue."""
    facts: Tensor
    """(T, C, FACTS): what is mentioned or proposed."""
    findings: Tensor
    """(T, C, FINDINGS): what the rules conclude."""
    speakers: Tensor
    """(T, roles): 1 for the one who speaks."""
    live: Tensor
    """(T, C)"""
    issues: Tensor
    blanks: Tensor
    """(C): each candidate's issue, and whether it is the blank."""


def make_sheet(
    scenario: Scenario,
    turns: Sequence[Clues],
    candidates: Sequence[Candidate],
    encoded: Mapping[Words, Encoded],
    names: likeness.Names,
) -> Sheet:
    """Until a value is mentioned, its rows equal its blank's, so they tell nothing of the future."""
    vocabulary = vocabulary_of(scenario)
    texts = [encoded.get(clues.words, _SILENCE) for clues in turns]
    words = [text.words for text in texts]
    padded = pad_sequence(words, batch_first=True)
    live = [[candidate.is_live(turn) for candidate in candidates] for turn in range(len(turns))]
    views = np.zeros((len(turns), len(candidates), VIEWS, padded.shape[1]), np.float32)
    facts, findings, kinds = [], [], []
    for turn, clues in enumerate(turns):
        kind_at = {link.word: KINDS.index(link.kind) for link in reversed(clues.links)}
        kinds.append(torch.tensor([kind_at.get(at, 0) for at in range(len(words[turn]))]))
        for n, candidate in enumerate(candidates):
            issue, place = candidate.issue, candidate.place if live[turn][n] else BLANK
            seen = _sort_links(clues, issue, place)
            for view, links in enumerate(seen):
                if links:
                    views[turn, n, view, [link.word for link in links]] = 1 / len(links)
            facts.append(_facts(clues, issue, place, seen, vocabulary))
            findings.append(_findings(clues, issue, place))

    figures, where = likeness.compare(names, turns, texts, padded)
    issue_rows = [names.rows[candidate.issue, BLANK] for candidate in candidates]
    own_rows = [
        names.rows.get((c.issue, c.place), row) for c, row in zip(candidates, issue_rows, strict=True)
    ]
    is_named = (torch.tensor(own_rows) != torch.tensor(issue_rows))[:, None]
    weights = torch.from_numpy(views)
    for view, soft in ((0, where[:, own_rows] * is_named), (2, where[:, issue_rows])):
        weights[:, :, view] += soft * (weights[:, :, view].sum(2, keepdim=True) == 0)

    def grid(rows: list[list[bool]]) -> Tensor:
        return torch.from_numpy(np.array(rows, np.float32)).view(len(turns), len(candidates), -1)

    return Sheet(
        words,
        kinds,
        weights,
        torch.cat([grid(facts), figures[:, own_rows] * is_named, figures[:, issue_rows]], 2),
        grid(findings),
        torch.eye(len(scenario.roles))[[clues.speaker for clues in turns]],
        torch.tensor(live),
        torch.tensor([candidate.issue for candidate in candidates]),
        torch.tensor([candidate.place == BLANK for candidate in candidates]),
    )


def _sort_links(clues: Clues, issue: int, place: int) -> tuple[list[Link], list[Link], list[Link]]:
    links = [link for link in clues.links if link.issue == issue]
    return (
        [link for link in links if link.place == place],
        [link for link in links if link.place != place and link.kind in ("value", "thing")],
        [link for link in links if link.kind in ("issue", "thing")],
    )


def _facts(
    clues: Clues, issue: int, place: int, seen: Sequence[list[Link]], vocabulary: Vocabulary
) -> list[bool]:
    own, rivals, named = seen
    move, kinds = clues.move, {link.kind for link in own}
    taken = {link.word for link in clues.links if link.kind != "maybe"}
    return [
        "value" in kinds,
        "thing" in kinds,
        any(link.kind == "maybe" and link.word in taken for link in own),
        any(link.kind == "maybe" and link.word not in taken for link in own),
        bool(rivals),
        any(link.place is None for link in rivals),
        bool(own and rivals) and own[-1].word > rivals[-1].word,
        bool(named),
        any(link.issue != issue and link.kind != "maybe" for link in clues.links),
        move.formal and move.offers.get(issue) == place,
        move.formal and move.offers.get(issue, place) != place,
        move.formal and move.refusal,
        vocabulary.nones.get(issue) == place,
        vocabulary.yeses.get(issue) == place,
        issue in vocabulary.yeses,
        issue in vocabulary.scales,
    ]


def _findings(clues: Clues, issue: int, place: int) -> list[bool]:
    move, me, partner = clues.move, clues.me, clues.partner
    agreed, before = clues.agreed.get(issue), clues.agreed_before.get(issue)
    theirs = partner.stands.get(issue) == place
    return [
        move.offers.get(issue) == place,
        move.offers.get(issue, place) != place,
        place in move.choices.get(issue, ()),
        issue in move.floors,
        issue in move.remarks,
        issue in move.package,
        move.open_condition,
        move.assent == "weak",
        move.assent == "clear",
        move.assent == "conditional",
        issue in move.accepted,
        bool(move.accepted - {issue}),
        move.refusal,
        move.regret,
        (issue, place) in move.refused,
        (issue, None) in move.refused,
        bool({(issue, place), (issue, None)} & move.withdrawn),
        move.retracts != "nothing",
        me.stands.get(issue) == place,
        theirs,
        theirs and issue in partner.unanswered,
        theirs and issue in partner.rebuffed,
        theirs and issue in partner.package,
        agreed == place,
        agreed == place != before,
        agreed is None and before is not None,
        agreed is not None,
    ]
