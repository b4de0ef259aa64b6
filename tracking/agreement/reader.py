"""Turns in, the board out."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from tracking.agreement.belief import Belief
from tracking.agreement.candidates import BLANK, Candidate, Term, first_terms, follow
from tracking.agreement.clues import Clues, find_clues
from tracking.agreement.ledger import Ledger
from tracking.agreement.likeness import embed_names
from tracking.agreement.network import MEMORY, Network, Verdict
from tracking.agreement.rules.board import Board
from tracking.agreement.sheet import make_sheet
from tracking.dialogue import Scenario, Turn
from tracking.encoder import Encoder
from tracking.errors import TrackingError

# Together they bound the memory that a long file takes.
_TURNS_A_ROUND = 24
_DIALOGUES_A_ROUND = 32
_PADDED_WORDS = 40_000
_RULES_VOTE = 0.2
"""The rules' share in each verdict. It did best in cross-validation, of 0 to 0.3."""


class Notes(BaseModel):
    """All that the reader keeps of a dialogue."""

    rules: Board
    candidates: list[Term]
    memory: str = ""
    """The networks' memory of each candidate, as base64 of float32."""
    belief: Belief = Belief()
    ledger: Ledger = Ledger()

    @classmethod
    def empty(cls, scenario: Scenario) -> Self:
        return cls(rules=Board.empty(scenario), candidates=first_terms(scenario))


Job = tuple[Scenario, Sequence[Turn], Notes]


def load_networks(path: Path) -> list[Network]:
    try:
        weights = load_file(path)
        networks = [Network() for _ in {name.partition(".")[0] for name in weights}]
        nn.ModuleList(networks or [Network()]).load_state_dict(weights)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise TrackingError(
            f"{path}: not an agreement model that this version can read; "
            "run `train agreement` again, or `train agreement --use-shipped`"
        ) from error
    return [network.eval() for network in networks]


class Reader:
    """Only the encoder runs on the device. The networks are too small to gain by it."""

    def __init__(self, networks: Sequence[Network], encoder: Encoder) -> None:
        self._networks, self._encoder = networks, encoder
        self._names = lru_cache(maxsize=64)(partial(embed_names, encoder=encoder))

    @torch.inference_mode()
    def advance(self, jobs: Sequence[Job]) -> list[list[dict[str, Any]]]:
        """For each job, the board after each of its turns. It brings the jobs' notes up to date."""
        boards: list[list[dict[str, Any]]] = [[] for _ in jobs]
        while unread := [n for n, (_, turns, _) in enumerate(jobs) if len(boards[n]) < len(turns)]:
            batch = unread[:_DIALOGUES_A_ROUND]
            runs = [(jobs[n][0], jobs[n][1][len(boards[n]) :][:_TURNS_A_ROUND], jobs[n][2]) for n in batch]
            for n, found in zip(batch, self._read(runs), strict=True):
                boards[n] += found
        return boards

    def _read(self, runs: Sequence[Job]) -> Iterator[list[dict[str, Any]]]:
        clues = [
            [find_clues(scenario, turn, notes.rules) for turn in turns] for scenario, turns, notes in runs
        ]
        for group in _groups(clues):
            yield from self._weigh(runs[group], clues[group])

    def _weigh(self, runs: Sequence[Job], clues: Sequence[list[Clues]]) -> Iterator[list[dict[str, Any]]]:
        encoded = self._encoder.encode([turn.words for run in clues for turn in run if turn.words])
        sheets, memories, followed = [], [], []
        for (scenario, _, notes), run in zip(runs, clues, strict=True):
            candidates, left = follow(notes.candidates, run)
            sheets.append(make_sheet(scenario, run, candidates, encoded, self._names(scenario)))
            memories.append(self._recall(scenario, notes, candidates))
            followed.append((candidates, left))
        by_network = [net(sheets, [memory[k] for memory in memories]) for k, net in enumerate(self._networks)]

        for n, ((scenario, _, notes), (candidates, left)) in enumerate(zip(runs, followed, strict=True)):
            verdicts = [verdicts[n] for verdicts in by_network]
            notes.candidates = [(candidates[k].issue, candidates[k].place) for k in left]
            memory = torch.stack([verdict.memory[left] for verdict in verdicts])
            notes.memory = b64encode(memory.numpy().tobytes()).decode()
            yield list(decide(scenario, notes, clues[n], candidates, verdicts))

    def _recall(self, scenario: Scenario, notes: Notes, candidates: Sequence[Candidate]) -> Tensor:
        """(networks, candidates, roles, MEMORY). A value that is new starts from its issue's blank."""
        memory = torch.zeros(len(self._networks), len(notes.candidates), len(scenario.roles), MEMORY)
        if notes.memory:
            memory = torch.frombuffer(bytearray(b64decode(notes.memory)), dtype=torch.float32).view_as(memory)
        rows = {term: row for row, term in enumerate(notes.candidates)}
        return memory[:, [rows[c.issue, c.place if c.start < 0 else BLANK] for c in candidates]]


def _groups(runs: Sequence[list[Clues]]) -> Iterator[slice]:
    """The networks pad every turn to the longest, so a long message makes its group small."""
    start = turns = longest = 0
    for n, run in enumerate(runs):
        width = max(len(turn.words) for turn in run)
        if (turns + len(run)) * max(longest, width) > _PADDED_WORDS:
            yield slice(start, n)
            start, turns, longest = n, 0, 0
        turns, longest = turns + len(run), max(longest, width)
    yield slice(start, None)


def decide(
    scenario: Scenario,
    notes: Notes,
    turns: Sequence[Clues],
    candidates: Sequence[Candidate],
    verdicts: Sequence[Verdict],
) -> Iterator[dict[str, Any]]:
    """The board after each turn, by the networks' mean verdict and the rules'."""
    changes = torch.stack([verdict.change for verdict in verdicts]).mean(0).tolist()
    offers = torch.stack([verdict.offer for verdict in verdicts]).mean(0).tolist()
    terms = [(candidate.issue, candidate.place) for candidate in candidates]
    for turn, clues in enumerate(turns):
        notes.belief.update(
            (term, (1 - _RULES_VOTE) * chance + _RULES_VOTE * clues.changes_to(*term))
            for term, chance in zip(terms, changes[turn], strict=True)
        )
        odds = {term: offers[turn][n] for n, term in enumerate(terms) if candidates[n].is_live(turn)}
        # Going back to the agreed value drops any other that the speaker had put forward.
        restated = {issue for issue, _ in clues.move.offers.items() & notes.belief.agreed.items()}
        notes.ledger.note(clues.speaker, notes.belief.agreed, _offers(clues, odds), clues.dropped | restated)
        yield notes.ledger.show(scenario)


def _offers(clues: Clues, odds: Mapping[Term, float]) -> dict[int, int]:
    if clues.move.formal:
        return dict(clues.values)
    likely = [term for term in odds if odds[term] > 0 and term[1] != BLANK]
    return dict(sorted(likely, key=odds.__getitem__))
