from argparse import ArgumentParser

import pytest

from tests.tracking.baselines.flat import chat
from tracking.baselines.agreement import commands

WORDS = "negotiation booking wall colour rent red walls gladly never goodbye yes no offer accept other = ;"


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    """A folder with a randomly initialised T5 that knows a few words."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

    markers = [f"<extra_id_{number}>" for number in (10, 11, 12)]
    vocabulary = {word: n for n, word in enumerate(["<pad>", "</s>", "<unk>", *markers, *WORDS.split()])}
    words = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    words.add_special_tokens(markers)
    folder = tmp_path_factory.mktemp("t5") / "tiny"
    PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="</s>").save_pretrained(
        folder
    )
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4}
    config = T5Config(vocab_size=len(vocabulary), decoder_start_token_id=0, dropout_rate=0.02, **sizes)
    T5ForConditionalGeneration(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def own_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "chats.jsonl"
    path.write_text("\n".join(chat(number).model_dump_json() for number in range(24)))
    return path


@pytest.fixture(scope="session")
def train(tiny_t5):
    """Runs `train agreement` with these flags, and with the shared ones as keywords."""

    def train(flags, report=lambda _: None, **shared):
        parser = ArgumentParser()
        commands.add_train_arguments(parser)
        options = vars(parser.parse_args(["--model", str(tiny_t5), *flags.split()]))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DEALTABLE_DEVICE", "cpu")
            patch.setattr("tracking.baselines.agreement.model._ANSWER_TOKENS", 8)
            return commands.train(
                options | {"epochs": 1, "seed": 0, "dialogues": None, "output": None} | shared, report
            )

    return train


@pytest.fixture
def negochat(put, monkeypatch):
    """Made-up turns under the names of the first labelled dialogues."""
    monkeypatch.setattr("tracking.training.scores._RESAMPLES", 50)  # Each table has many intervals.
    offer = {"role": "Candidate", "input": "red walls", "output": [{"Offer": {"Salary": "90,000 USD"}}]}
    answer = {"role": "Employer", "input": "gladly", "output": [{"Accept": True}]}
    for number in range(12):
        put(f"gpt-negochat/data/{number}.json", {"turns": [offer, offer, offer, answer]})
