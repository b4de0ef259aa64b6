"""The model-written chats, their format, and the generated drills."""

from collections import defaultdict

import pytest

from tests.tracking.scenarios import ALL, CAMP, dialogue, numbers, scenario
from tracking.corpora import drills, written
from tracking.errors import TrackingError
from tracking.spelling import fits
from tracking.training import data

VAN = scenario(numbers("Price", 0, 1000), {"name": "Tyres", "split": 4})


@pytest.fixture
def read(tmp_path):
    def read(*lines, labels="agreed offers disclosures tones", real=()):
        path = tmp_path / "chats.txt"
        path.write_text("\n".join([f"labels {labels}", f"scenario van {VAN.model_dump_json()}", *lines]))
        return list(written.read_files([path], {chat.id: chat for chat in real}))

    return read


def test_the_format(read):
    [chat] = read(
        "# van-1 deal",
        "1 900, and 1 tyre for me || offer Price=900; Tyres=1/3; range Price=800..",
        "2 fine || agree price=900; tone assent; high Tyres",
        "2 /propose Price=0; Tyres=0/4",
        "1 /reject",
        "2 then forget it || withdraw Price",
    )
    offer, yes, proposal, rejection, undo = chat.turns
    assert (chat.id, chat.outcome, chat.scenario) == ("van-1", "deal", VAN)
    assert [turn.agreed for turn in chat.turns] == [{}, *[{"Price": 900}] * 3, {}]
    assert offer.offers == {"Price": 900, "Tyres": {"a": 1, "b": 3}}
    assert offer.disclosures == [{"issue": "Price", "kind": "range", "low": 800, "high": None}]
    assert yes.disclosures == [{"issue": "Tyres", "kind": "priority", "level": "high"}]
    assert (offer.tone, yes.tone, yes.speaker, yes.text) == ("neutral", "assent", "b", "fine")
    assert proposal.proposal == {"Price": 0, "Tyres": {"a": 0, "b": 4}}
    assert (rejection.reject, undo.withdrawn) == (True, ["Price"])


def test_a_sequel_needs_its_real_chat_and_takes_only_the_opening(read):
    lines = "# test breakdown after 1", "2 bye || tone leaving"
    assert read(*lines, labels="tones") == []
    [chat] = read(*lines, labels="tones", real=[dialogue(VAN, "a: hi", "b: deal")])
    assert [(turn.text, turn.agreed) for turn in chat.turns] == [("hi", None), ("bye", None)]


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ("agree Price=2000", "doesn't allow '2000'"),
        ("agree Tyres=1/1", "add up to 4"),
        ("agree Colour=red", "'Colour' is not an issue"),
        ("offer Price=5", "is not one of this file's labels"),
    ],
)
def test_a_wrong_label_is_named(read, label, cause):
    with pytest.raises(TrackingError, match=rf"chats\.txt, line 4: .*{cause}"):
        read("# van-1", f"1 hm || {label}", labels="agreed")


def test_no_scenario_is_in_two_parts_and_none_of_the_test_chats_is_learned():
    corpora, parts = data.written_corpora(), defaultdict(set)
    chats = [chat for corpus in corpora for chat in corpus.dialogues]
    for chat in chats:
        parts[chat.scenario].add(data.part_of(chat))
    assert set().union(*parts.values()) == {"training", "validation", "held out"}
    # The job offer and Catan are the scenarios of real corpora, and are split by chat.
    shared = [own for own, found in parts.items() if len(found) > 1 and not own.resources]
    assert shared == [written.Labels("jobinterview").scenario]
    assert written.flat()[0].scenario not in parts
    known = {tuple(turn.text for turn in chat.turns) for chat in chats}
    for chat in (*written.plain_talk(), *written.plain_talk(held_out=False), *written.endings()):
        assert tuple(turn.text for turn in chat.turns) not in known
    drilled = {drill.scenario.issues for drill in data.drill_corpus(corpora[0], 100).dialogues}
    learned = {issue for own, found in parts.items() if "training" in found for issue in own.issues}
    assert set().union(*drilled) <= learned


def test_a_drill_agrees_only_what_the_partner_put_forward_and_loses_only_what_is_taken_back():
    agreements = withdrawals = 0
    for drill in drills.generate(ALL, 300, seed=0):
        before, offered = {}, []
        for turn in drill.turns:
            assert all(fits(drill.scenario, own or {}) for own in (turn.agreed, turn.offers, turn.proposal))
            assert not {"{", "}"} & {*(turn.text or "")}
            assert before.keys() - turn.agreed.keys() <= {*turn.withdrawn}
            assert all(turn.agreed.get(name) != value for name, value in turn.offers.items())
            for term in [term for term in turn.agreed.items() if term not in before.items()]:
                assert any(term == own and speaker != turn.speaker for speaker, own in offered)
                agreements += 1
            withdrawals += len(before.keys() - turn.agreed.keys())
            offered += [(turn.speaker, term) for term in (turn.proposal or turn.offers).items()]
            before = turn.agreed
    assert agreements > 300
    assert withdrawals > 30


def test_drills_follow_their_seed():
    assert (
        drills.generate([CAMP], 5, seed=1)
        == drills.generate([CAMP], 5, seed=1)
        != drills.generate([CAMP], 5, seed=2)
    )
