import json

import pytest

from tests.tracking.baselines.flat import SCENARIO, chat
from tests.tracking.scenarios import JOB, dialogue
from tracking import Tracker
from tracking.baselines.agreement import training
from tracking.baselines.agreement.model import T5Reader
from tracking.dialogue import Issue, Turn
from tracking.errors import TrackingError
from tracking.tracker import advance


@pytest.fixture(scope="module")
def trained(train, own_file, tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "_LEARNING_RATE", 0.01)
        patch.setattr(training, "_PATIENCE", 40)
        train("--baseline t5", dialogues=[own_file], output=models, epochs=40)
    (folder,) = models.glob("baselines/own-*/tiny-gen")
    return folder


@pytest.fixture(scope="module")
def reader(trained):
    return T5Reader(trained, "cpu")


def test_the_setting_gives_t5_its_own_scenario_and_leaves_the_others(trained, tracker, data_dir, monkeypatch):
    monkeypatch.setenv("DEALTABLE_T5", str(trained))
    monkeypatch.setenv("DEALTABLE_DEVICE", "cpu")
    chosen, job = Tracker(), dialogue(JOB, "a: How about Seoul?", "b: ok")
    own, other = chosen.read([chat(1), job])
    assert [reading.agreed for reading in own] == [turn.agreed for turn in chat(1).turns]
    assert own != tracker.read([chat(1)])[0]
    assert other == tracker.read([job])[0]
    assert chosen.version != tracker.version

    state, live = None, []
    for turn in chat(1).turns:
        [([reading], state)] = advance(chosen, [(SCENARIO, [turn], json.loads(json.dumps(state)))])
        live.append(reading.model_dump(exclude={"breakdown"}))
    assert live == [reading.model_dump(exclude={"breakdown"}) for reading in own]


def test_a_t5_trained_on_a_researchers_dialogues_tracks_them(reader):
    chats = [chat(0), chat(1)]
    results = reader.advance([(SCENARIO, d.turns, None) for d in chats])
    read = [[turn["agreed"] for turn in result.fields] for result in results]
    assert read == [[turn.agreed for turn in d.turns] for d in chats]


def test_turn_by_turn_beside_other_games_reads_as_the_whole_does(reader):
    turns, state, read = chat(1).turns, None, []
    for turn in turns:
        jobs = [(SCENARIO, chat(0).turns, None), (SCENARIO, [turn], state), (SCENARIO, [], None)]
        states, state = reader.advance(jobs)[1]
        read, state = read + states, json.loads(json.dumps(state))
    assert (read, state) == reader.advance([(SCENARIO, turns, None)])[0]


def test_the_state_is_bounded(reader):
    turns = [Turn(speaker="Tenant", text="never " * 500)] * 4 + [Turn(speaker="Landlord", reject=True)]
    ((_, state),) = reader.advance([(SCENARIO, turns, None)])
    assert len(json.dumps(state)) < 1000


def test_it_fits_the_same_issues_and_values_only(reader):
    rent, colour = SCENARIO.issues
    assert reader.fits(SCENARIO.model_copy(update={"issues": (colour, rent), "roles": ("A", "B")}))
    assert not reader.fits(SCENARIO.model_copy(update={"issues": (rent,)}))
    assert not reader.fits(SCENARIO.model_copy(update={"issues": (Issue(name="Rent", split=3), colour)}))
    dearer = rent.model_copy(update={"max": 1300})
    assert not reader.fits(SCENARIO.model_copy(update={"issues": (dearer, colour)}))


def test_a_folder_without_a_trained_run_is_refused(tiny_t5):
    with pytest.raises(TrackingError, match="train agreement --baseline t5"):
        T5Reader(tiny_t5, "cpu")
