import json

import pytest

from tests.tracking.baselines.flat import SCENARIO, chat
from tracking.baselines.agreement import fitting
from tracking.baselines.agreement.live import T5Reader
from tracking.dialogue import Turn
from tracking.errors import TrackingError


@pytest.fixture(scope="module")
def reader(train, own_file, tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "_LEARNING_RATE", 0.01)
        patch.setattr(fitting, "_PATIENCE", 40)
        train("--baseline t5", dialogues=[own_file], output=models, epochs=40)
    (folder,) = models.glob("baselines/own-*/tiny-gen")
    return T5Reader(folder, "cpu")


def test_a_t5_trained_on_a_researchers_dialogues_tracks_them(reader):
    chats = [chat(0), chat(1)]
    results = reader.advance([(SCENARIO, dialogue.turns, None) for dialogue in chats])
    assert [states for states, _ in results] == [[turn.agreed for turn in d.turns] for d in chats]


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
    dearer = rent.model_copy(update={"max": 1300})
    assert not reader.fits(SCENARIO.model_copy(update={"issues": (dearer, colour)}))


def test_a_folder_without_a_trained_run_is_refused(tiny_t5):
    with pytest.raises(TrackingError, match="train agreement --baseline t5"):
        T5Reader(tiny_t5, "cpu")
