import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence
from transformers import get_scheduler

from tests.tracking.baselines.breakdown.chats import dialogue
from tracking.baselines.breakdown import networks
from tracking.baselines.breakdown.data import example
from tracking.baselines.breakdown.networks import Bert, Gru
from tracking.baselines.breakdown.runs import ROWS, starting_point
from tracking.errors import TrackingError

TOKENS = torch.tensor([[8, 1, 5, 8, 2, 9], [8, 3, 9, 0, 0, 0]])


def gru(row):
    settings = starting_point(row, "", {"layers": 2, "bidirectional": True, "units": 5})
    return Gru(ROWS[row], networks.one_hot(), settings).eval()


def test_the_two_directions_equal_torchs_own():
    ours, theirs = gru("gru-acts"), torch.nn.GRU(10, 5, num_layers=2, bidirectional=True, batch_first=True)
    theirs.load_state_dict(
        {
            f"{name[:-1]}{depth}{suffix}": weights
            for suffix, layers in (("", ours.forwards), ("_reverse", ours.backwards))
            for depth, layer in enumerate(layers)
            for name, weights in layer.state_dict().items()
        }
    )
    _, last = theirs(pack_padded_sequence(ours.table[TOKENS], [6, 3], batch_first=True))
    wanted = ours.dense(torch.cat([last[-2], last[-1]], 1))[:, 0]
    torch.testing.assert_close(ours(TOKENS, TOKENS > 0), wanted)


def test_attention_ignores_the_padding():
    network, alone = gru("gru-att-acts"), TOKENS[1:, :3]
    torch.testing.assert_close(network(TOKENS, TOKENS > 0)[1:], network(alone, alone > 0))


def test_bert_keeps_the_end_of_a_long_dialogue(tiny_bert):
    bert = Bert(str(tiny_bert), starting_point("bert-base", "", {"length": 5}))
    assert bert.encode(example(dialogue("a:no no no sorry", "b:fine"))) == [2, 6, 3, 7, 3]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("linear", "linear"), ("cosine", "cosine"), ("constant", "constant_with_warmup")]
)
def test_the_schedules_are_those_that_the_paper_names(tiny_bert, ours, theirs):
    bert = Bert(str(tiny_bert), starting_point("bert-base", "", {"schedule": ours, "warmup": 4}))
    [share] = get_scheduler(theirs, torch.optim.Adam(bert.parameters()), 4, 20).lr_lambdas
    shares = [share(step + (step < 4)) for step in range(20)]  # Its first step has a rate of 0.
    for step in range(20):
        rates = {bert.encoder: 5e-5 * shares[step], bert.dense: 1e-3 * shares[step]}
        assert bert.learning_rates(step, 20) == pytest.approx(rates)


def test_glove_gives_words_their_vectors_and_tags_their_own(tmp_path):
    (tmp_path / "glove").write_text("the 9 9\n. 1 2\n. . . 3 4\nno -5 6e-1\n")
    vectors = networks.from_glove(tmp_path / "glove", {".", "no", "absent"})
    wanted = {".": [1, 2, 0, 0], "no": [-5, 0.6, 0, 0], "<sep>": [0, 0, 1, 0], "<end>": [0, 0, 0, 1]}
    assert {word: pytest.approx(vector.tolist()) for word, vector in vectors.items()} == wanted
    network = Gru(ROWS["gru-text"], vectors, starting_point("gru-text", "", {}))
    read = network.table[network.encode(example(dialogue("a:absent.")))]
    assert read.tolist() == [wanted["<sep>"], [0, 0, 0, 0], wanted["."], wanted["<end>"]]


def test_the_encoders_vectors_part_punctuation_drop_accents_and_owe_nothing_to_their_batch():
    words = ["cafe", "café", "n't", "1,200.50", "\N{SNOWMAN}", "<sep>"]
    vectors = networks.from_encoder(words, "cpu")
    torch.testing.assert_close(vectors["cafe"], vectors["café"])
    assert len({tuple(vector.tolist()) for vector in vectors.values()}) == len(words)
    assert vectors["<sep>"].tolist() == [0] * 384 + [1, 0]
    alone = networks.from_encoder(["cafe"], "cpu")["cafe"]
    torch.testing.assert_close(vectors["cafe"], alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"the 1 2\nno 1\n", "line 2: .*a word and 2 numbers"),
        (b"no 1 nan\n", "line 1: .*a word and 2 numbers"),
        (b"no 1,5 2\n", "line 1: .*'1,5'"),
        (b"the 1 2\n", "none of the dialogues' words"),
        (b"no 1 2\r\n\r\nthe 1", "line 3: .*cut short"),
        (b"no 1 2\ncaf\xc3", "line 2: not UTF-8"),
        (b"PK\x03\x04\xff", "unpack the archive"),
    ],
)
def test_a_bad_glove_file_names_the_cause(tmp_path, content, message):
    (tmp_path / "glove").write_bytes(content)
    with pytest.raises(TrackingError, match=message):
        networks.from_glove(tmp_path / "glove", {"no"})
