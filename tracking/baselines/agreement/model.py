"""A T5 and its tokenizer: text in, text out."""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import logging

from tracking.baselines.agreement.examples import Example
from tracking.baselines.agreement.graphs import IGNORED, Graphs
from tracking.errors import TrackingError

_PROMPT_TOKENS = 512
_ANSWER_TOKENS = 128
_GPU_GROUP = 128


class T5:
    def __init__(self, name: str | Path, device: str) -> None:
        """`name` is a folder, or a model's name on Hugging Face."""
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        attention = "eager" if device == "cuda" else None  # plain operations, which a CUDA graph can record
        try:
            self.network: Any = AutoModelForSeq2SeqLM.from_pretrained(
                name, dtype=torch.float32, attn_implementation=attention
            )
            self._tokenizer: Any = AutoTokenizer.from_pretrained(name)
        except (OSError, ValueError, SafetensorError) as error:
            raise TrackingError(
                f"Cannot load the model {name}: {str(error).partition(chr(10))[0]}\n"
                "Give a T5's name on Hugging Face, such as google-t5/t5-small, or a folder that holds one."
            ) from error
        self.network.to(device).eval()
        self.device = device
        self._graphs: Graphs | None = None

    def snapshot(self) -> "T5":
        """A copy that further training leaves as it is."""
        other = copy.copy(self)
        other.network, other._graphs = copy.deepcopy(self.network), None
        return other

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def backward(self, examples: Sequence[Example]) -> torch.Tensor:
        """Sets the network's gradients to those of the examples' mean loss, and returns that loss."""
        self.network.zero_grad(set_to_none=False)
        if self.device == "cuda":
            self._graphs = self._graphs or Graphs(self.network)
            return self._graphs.backward(*self.encode(examples))
        total = torch.zeros(())
        for loss in self.losses(examples):
            torch.autograd.backward(loss)
            total += loss.detach()
        return total

    def encode(self, examples: Sequence[Example]) -> tuple[list[list[int]], list[list[int]]]:
        """The prompts' tokens, and the answers'."""
        return self._encode([e.prompt for e in examples]), self._encode([e.answer for e in examples])

    def losses(self, examples: Sequence[Example]) -> Iterator[torch.Tensor]:
        """Parts that add up to the mean loss over all the answers' tokens."""
        prompts, answers = self.encode(examples)
        tokens = sum(map(len, answers))
        for group in self._like_lengths(prompts, 8):
            labels = self._pad([answers[index] for index in group], IGNORED)
            output = self.network(**self._inputs(prompts, group), labels=labels, use_cache=False)
            yield output.loss * (labels != IGNORED).sum() / tokens

    def answer(self, prompts: Sequence[str]) -> list[str]:
        """Greedy decoding."""
        encoded = self._encode(prompts)
        answers = [""] * len(prompts)
        for group in self._like_lengths(encoded, 16):
            output = self.network.generate(
                **self._inputs(encoded, group), max_new_tokens=_ANSWER_TOKENS, do_sample=False, num_beams=1
            )
            for index, tokens in zip(group, output, strict=True):
                answers[index] = self._tokenizer.decode(tokens, skip_special_tokens=True)
        return answers

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        # Cut here, since the tokenizer's own truncation changes its state and threads share it.
        return [ids[-_PROMPT_TOKENS:] for ids in self._tokenizer(list(texts)).input_ids] if texts else []

    def _like_lengths(self, prompts: list[list[int]], cpu_size: int) -> list[list[int]]:
        """Groups of indices. A CPU pays for every padding token, so its groups are small."""
        size = cpu_size if self.device == "cpu" else _GPU_GROUP
        order = sorted(range(len(prompts)), key=lambda index: len(prompts[index]))
        return [order[start : start + size] for start in range(0, len(order), size)]

    def _inputs(self, prompts: list[list[int]], group: list[int]) -> dict[str, torch.Tensor]:
        rows = [prompts[index] for index in group]
        return {
            "input_ids": self._pad(rows, self._tokenizer.pad_token_id),
            "attention_mask": self._pad([[1] * len(row) for row in rows], 0),
        }

    def _pad(self, rows: list[list[int]], padding: int) -> torch.Tensor:
        width = max(map(len, rows))
        return torch.tensor([row + [padding] * (width - len(row)) for row in rows], device=self.device)
