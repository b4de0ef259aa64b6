"""What the network is given, what it should put out, and the loss between the two."""

import math
import random

import pytest
import torch

from tests.tracking.scenarios import ALL, CAR, JOB, dialogue
from tracking.corpora import drills
from tracking.readers.board import Board
from tracking.readers.encoder import load_encoder
from tracking.readers.encoder_reader import EncoderReader, chances_of
from tracking.readers.network import Network
from tracking.readers.weights import Thresholds
from tracking.text.links import BLANK
from tracking.training import data
from tracking.training.calibration import Guesses
from tracking.training.data import Corpus
from tracking.training.examples import example_of, renamed
from tracking.training.loop import run
from tracking.training.loss import losses_of
from tracking.values import place_of

CORPUS = Corpus("Made up", "", [], unsaid=0.2)
CITY, SYDNEY = 3, 3
HAGGLE = dialogue(CAR, "a: 9000", "b: " + " or ".join(map(str, range(9001, 9014))), "a: no, 9000", "b: ok")
"""Its first price stops being a candidate, and comes back."""


@pytest.fixture
def encoder(untrained):
    return load_encoder()


@pytest.fixture
def network(encoder):
    """Random, but with chances of a change that are large and far apart."""
    torch.manual_seed(0)
    network = Network(encoder.model).eval()
    with torch.no_grad():
        network.heads["change"][-1].weight *= 10
    return network


@pytest.fixture
def example(encoder):
    return lambda chat: example_of(chat, CORPUS, encoder.pieces_of)


def by_term(example, cells):
    """For each turn, the candidates whose figure is not zero."""
    figures = iter(cells.tolist())
    return [
        {term: round(own, 2) for term in terms if (own := next(figures))} for terms in example.window.terms
    ]


def test_the_targets_are_the_changes_of_the_labels(example):
    chat = dialogue(JOB, "a: Sydney?", "b: ok", "a: hm", "b: forget it")
    for turn, agreed in zip(chat.turns, [{}, *[{"Workplace": "Sydney"}] * 2, {}], strict=True):
        turn.agreed = agreed
    chat.turns[0].offers = {"Workplace": "Sydney"}
    own = example(chat)
    changes = [
        {at: c for (row, at), c in turn.items() if row == CITY} for turn in by_term(own, own.targets.change)
    ]
    assert changes == [{}, {SYDNEY: 1}, {SYDNEY: 1}, {BLANK: 1}]
    assert own.targets.keep.view(4, -1)[:, CITY].tolist() == [1, 0, 1, 0]
    first, *others = by_term(own, own.targets.offer)
    assert (first, others) == ({(row, SYDNEY if row == CITY else BLANK): 1 for row in range(5)}, [{}] * 3)


def test_no_label_and_no_outcome_reaches_the_input(example):
    for drill in drills.generate(ALL, 10, seed=0):
        bare = dialogue(
            drill.scenario,
            *(f"{t.speaker}: {t.text}" if t.text else (t.speaker, t.proposal) for t in drill.turns),
        )
        drill.signed, drill.outcome = drill.turns[-1].agreed, "breakdown"
        assert all(map(torch.equal, example(drill).window.inputs, example(bare).window.inputs))


def test_nothing_can_be_agreed_alone_nor_a_default_that_rejected_proposals_share(example):
    terms = {"Salary": 35, "Position": "Engineer", "Workplace": "Sydney", "Company": "Google"}
    own = example(dialogue(JOB, "a: google?", ("a", terms), ("b", None), ("b", terms)))
    assert by_term(own, own.window.inputs.can_change) == [{}, {}, {}, {(CITY, SYDNEY): 1, (4, 0): 1}]


def test_a_signed_deals_loss_is_the_boards_own_chance_of_ending_on_it(network, example, monkeypatch):
    monkeypatch.setattr("tracking.readers.encoder_reader.FAINT", 0)
    chats = [
        dialogue(JOB, "a: 35 in Sydney?", "b: 40", "a: ok").model_copy(
            update={"signed": {"Salary": 40, "Workplace": "Sydney"}}
        ),
        HAGGLE.model_copy(update={"signed": {"Price": 9000}}),
        dialogue(JOB, "a: Sydney?", "b: ok"),
    ]
    examples, expected = list(map(example, chats)), 0
    inputs, output = run(network, examples)
    found = chances_of([chat.scenario for chat in chats], [own.window for own in examples], output)
    for chat, turns in zip(chats, found, strict=True):
        board = Board()
        for turn in turns:
            board.believe(turn.changes, 0.5)
        for row, issue in enumerate(chat.scenario.issues):
            if issue.name in (chat.signed or {}):
                chances = board.chances[row]
                right = chances.get(place_of(issue, chat.signed[issue.name]), 0)
                assert right > 0
                expected -= math.log(right + CORPUS.unsaid * (1 - sum(chances.values())))
    losses = {name: loss.item() for name, loss in losses_of(examples, inputs, output).items()}
    assert losses.pop("state") == pytest.approx(expected, rel=0.02)  # The board forgets chances under 0.001.
    assert set(losses.values()) == {0}


def test_a_batchs_loss_is_the_sum_of_its_dialogues_and_reaches_every_trained_weight(network, example):
    def total(batch):
        return sum(losses_of(batch, *run(network, batch)).values())

    examples = list(map(example, drills.generate(ALL, 3, seed=0)))
    together = total(examples)
    with torch.no_grad():
        assert together.item() == pytest.approx(sum(total([own]) for own in examples).item(), rel=1e-4)
    together.backward()
    assert all(own.grad.isfinite().all() for own in network.parameters() if own.requires_grad)


def test_training_sees_whole_dialogues_as_the_reader_sees_them_turn_by_turn(network, encoder, example):
    chats, thresholds = [HAGGLE, *drills.generate(ALL, 2, seed=1)], Thresholds(agreed=0.2, slope=10)
    network.heads["change"][-1].bias.data += 4
    whole = Guesses(network, chats, list(map(example, chats)), encoder.pieces_of).readings(thresholds)
    reader = EncoderReader(network, thresholds, encoder.pieces_of, "")
    for readings, (fields, _) in zip(
        whole, reader.advance([(c.scenario, c.turns, None) for c in chats]), strict=True
    ):
        assert [r.agreed for r in readings] == [own["agreed"] for own in fields]
        assert [r.breakdown for r in readings] == pytest.approx(
            [own["breakdown"] for own in fields], abs=1e-3
        )
    assert any(reading.agreed for readings in whole for reading in readings)


def test_renaming_changes_the_names_everywhere_and_nothing_else(encoder, example):
    own = example(dialogue(JOB, "a: not sydney, 4 days in tokyo", "b: sydney or no deal"))
    sydney, tokyo, carrot = (encoder.pieces_of(word)[0] for word in ("sydney", "tokyo", "carrot"))
    before, after = own.window.inputs, renamed(own, [carrot], random.Random(0)).window.inputs
    changed = before.pieces != after.pieces
    assert ({*before.pieces[changed].tolist()}, {*after.pieces[changed].tolist()}) == (
        {sydney, tokyo},
        {carrot},
    )
    assert not {sydney, tokyo} & {*after.pieces.flatten().tolist(), *after.names.flatten().tolist()}
    for field in {*before._fields} - {"pieces", "names", "speaker_names"}:
        assert torch.equal(getattr(before, field), getattr(after, field))


def test_altered_copies_keep_their_chats_part_and_outcome_and_no_other_label():
    chat = dialogue(JOB, "a: 45 in Tokyo?", "b: 30 in Seoul", "a: ok")
    chat.turns[-1].agreed = deal = {"Salary": 30, "Workplace": "Seoul"}
    chats = [chat.model_copy(update={"id": n, "outcome": "deal", "signed": deal}) for n in range(20)]
    for own, copy in zip(chats, data._altered(chats), strict=True):
        assert (data.part_of(copy), copy.outcome, copy.signed) == (data.part_of(own), "deal", None)
        assert {turn.agreed for turn in copy.turns} == {None}
        assert [turn.proposal for turn in copy.turns if turn.proposal][-1] == deal
