"""A T5 with its tokenizer, and a trained one as the reader of agreements in live games."""

import copy
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM

from tracking.baselines.agreement.graphs import IGNORED, Graphs
from tracking.baselines.agreement.prompts import NEGOTIATION, Context, Example, apply
from tracking.baselines.agreement.runs import RUN_FILE, Run, allowed_values
from tracking.baselines.storage import load_pretrained
from tracking.dialogue import Scenario
from tracking.errors import TrackingError
from tracking.readers.board import Board
from tracking.readers.reader import Job, Result
from tracking.values import place_of

_PROMPT_TOKENS = 512
_ANSWER_TOKENS = 128
_GPU_GROUP = 128


class T5:
    def __init__(self, name: str | Path, device: str) -> None:
        """`name` is a folder, or a model's name on Hugging Face."""
        attention = "eager" if device == "cuda" else None  # plain operations, which a CUDA graph can record
        self.network, self._tokenizer = load_pretrained(
            AutoModelForSeq2SeqLM, name, "T5", attn_implementation=attention
        )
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
        mask = self._pad([[1] * len(row) for row in rows], 0)
        return {"input_ids": self._pad(rows, self._tokenizer.pad_token_id), "attention_mask": mask}

    def _pad(self, rows: list[list[int]], padding: int) -> torch.Tensor:
        width = max(map(len, rows))
        return torch.tensor([row + [padding] * (width - len(row)) for row in rows], device=self.device)


class T5Reader:
    """It keeps nothing between calls, so threads may share one."""

    def __init__(self, folder: Path, device: str) -> None:
        if not (folder / RUN_FILE).is_file() or (run := Run.load(folder / RUN_FILE)).recipe.task != "t5":
            advice = "Give a folder that `train agreement --baseline t5` printed."
            raise TrackingError(f"{folder} holds no T5 that tracks agreements. {advice}")
        self._values, self._t5 = allowed_values(run.scenario), T5(folder, device)
        with (folder / "model.safetensors").open("rb") as weights:
            self.version = f"t5-{hashlib.file_digest(weights, 'sha256').hexdigest()[:12]}"

    def fits(self, scenario: Scenario) -> bool:
        return allowed_values(scenario) == self._values

    def advance(self, jobs: Sequence[Job]) -> list[Result]:
        return track(self._t5, jobs)


def track(t5: T5, jobs: Sequence[Job]) -> list[Result]:
    """T5 says what is agreed, and nothing of what is put forward."""
    contexts = [Context.model_validate(state["t5"] if state else {}) for _, _, state in jobs]
    boards = [Board.model_validate(state["board"] if state else {}) for _, _, state in jobs]
    fields: list[list[dict[str, Any]]] = [[] for _ in jobs]
    # A turn's prompt holds the state before it, so a batch is one turn from each job.
    for number in range(max((len(turns) for _, turns, _ in jobs), default=0)):
        active = {n: turns[number] for n, (_, turns, _) in enumerate(jobs) if number < len(turns)}
        for n, turn in active.items():
            contexts[n].hear(turn)
        spans = t5.answer([contexts[n].generation_prompt(NEGOTIATION) for n in active])
        for (n, turn), span in zip(active.items(), spans, strict=True):
            scenario = jobs[n][0]
            agreed = contexts[n].agreed = apply(span, contexts[n].agreed, scenario)
            places = enumerate(place_of(issue, agreed.get(issue.name)) for issue in scenario.issues)
            boards[n].note(scenario.roles.index(turn.speaker), {i: p for i, p in places if p is not None}, {})
            fields[n].append(boards[n].show(scenario))
    return [
        Result(own, {"t5": context.model_dump(mode="json"), "board": board.model_dump(mode="json")})
        for own, context, board in zip(fields, contexts, boards, strict=True)
    ]
