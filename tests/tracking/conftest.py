import copy
import json

import pytest
import torch

from tracking import Tracker, settings
from tracking.readers import encoder, weights
from tracking.readers.network import Network


@pytest.fixture(scope="session")
def tracker(tmp_path_factory):
    """The shipped tracker, on the CPU."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEALTABLE_DATA_DIR", str(tmp_path_factory.mktemp("no-models")))
        patch.setenv("DEALTABLE_DEVICE", "cpu")
        return Tracker()


@pytest.fixture(scope="session")
def one_layer(tmp_path_factory):
    """The encoder's tokenizer, its first layer alone, and a folder with untrained weights for that."""
    tokenizer, model = encoder._load(str(settings.encoder_folder() or settings.ENCODER))
    model.encoder.layer, model.config.num_hidden_layers, model.pooler = model.encoder.layer[:1], 1, None
    folder = tmp_path_factory.mktemp("untrained")
    torch.manual_seed(0)
    settings.weights_in(folder).write_bytes(weights.to_bytes(Network(model), weights.Thresholds()))
    return tokenizer, model, folder


@pytest.fixture
def untrained(one_layer, data_dir, monkeypatch):
    """Ships a small, untrained reader. It is quick to train, and owes nothing to the real weights."""
    tokenizer, model, folder = one_layer
    monkeypatch.setattr(encoder, "_load", lambda name: (tokenizer, copy.deepcopy(model)))
    monkeypatch.setattr(settings, "SHIPPED_WEIGHTS", folder)
    monkeypatch.setenv("DEALTABLE_DEVICE", "cpu")


@pytest.fixture
def altered(untrained):
    """Gives the file of the untrained reader with other thresholds."""

    def altered(**thresholds):
        network, _ = weights.load(settings.weights_in(settings.SHIPPED_WEIGHTS), encoder.load_encoder().model)
        return weights.to_bytes(network, weights.Thresholds(**thresholds))

    return altered


@pytest.fixture
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("DEALTABLE_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Writes a file into an empty corpora folder."""
    monkeypatch.setenv("DEALTABLE_CORPORA", str(tmp_path / "corpora"))

    def put(name, content):
        path = tmp_path / "corpora" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    return put
