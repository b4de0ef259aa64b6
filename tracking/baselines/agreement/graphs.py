"""T5's forward and backward pass as CUDA graphs.

Launched one by one, the kernels of a small T5 take longer to launch than to run. A graph launches them all
at once, but only for the shapes that it recorded, so batches are padded to a few shapes.
"""

from typing import Any

import torch

IGNORED = -100
"""The label of a padding token, which adds nothing to the loss."""

_ROWS, _PROMPT_TOKENS, _ANSWER_TOKENS = 32, 32, 16


class Graphs:
    """Adds a batch's gradients to the network's. Zero those in place: the graphs hold their addresses."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._recorded: dict[tuple[int, ...], tuple[torch.cuda.CUDAGraph, list[torch.Tensor], torch.Tensor]]
        self._recorded = {}
        self._memory = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        for parameter in network.parameters():
            parameter.grad = torch.zeros_like(parameter)

    def backward(self, prompts: list[list[int]], answers: list[list[int]]) -> torch.Tensor:
        """Returns the loss."""
        batch = padded(prompts, answers)
        shape = (*batch[0].shape, *batch[1].shape)
        if shape not in self._recorded:
            self._recorded[shape] = self._record([part.cuda() for part in batch])
        graph, inputs, loss = self._recorded[shape]
        for place, part in zip(inputs, batch, strict=True):
            place.copy_(part)
        graph.replay()
        return loss.clone()

    def _record(
        self, inputs: list[torch.Tensor]
    ) -> tuple[torch.cuda.CUDAGraph, list[torch.Tensor], torch.Tensor]:
        graph = torch.cuda.CUDAGraph()
        random_state = torch.cuda.get_rng_state()
        # CUDA's libraries set themselves up on first use, which a graph cannot record.
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            torch.autograd.grad(padded_loss(self._network, *inputs), list(self._network.parameters()))
        with torch.cuda.graph(graph, pool=self._memory, stream=self._stream):
            loss = padded_loss(self._network, *inputs)
            torch.autograd.backward(loss)
        torch.cuda.set_rng_state(random_state)
        return graph, inputs, loss.detach()


def padded(prompts: list[list[int]], answers: list[list[int]]) -> list[torch.Tensor]:
    return [_padded(prompts, _PROMPT_TOKENS), _padded(answers, _ANSWER_TOKENS)]


def _padded(rows: list[list[int]], multiple: int) -> torch.Tensor:
    longest = max(map(len, rows))
    width = longest + -longest % multiple
    rows = rows + [[]] * (-len(rows) % _ROWS)
    return torch.tensor([row + [IGNORED] * (width - len(row)) for row in rows])


def padded_loss(network: Any, prompts: torch.Tensor, answers: torch.Tensor) -> torch.Tensor:
    """The masks are made here, because transformers reads values back from the GPU to make its own."""
    hidden = -1e9
    width = answers.shape[1]
    later = torch.full((1, 1, width, width), hidden, device=answers.device).triu(1)
    start = torch.full_like(answers[:, :1], network.config.decoder_start_token_id)
    output = network(
        input_ids=prompts.clamp(min=0),
        attention_mask=(prompts == IGNORED)[:, None, None, :] * hidden,
        decoder_input_ids=torch.cat([start, answers[:, :-1].clamp(min=0)], dim=1),
        decoder_attention_mask=later,
        use_cache=False,
    )
    return torch.nn.functional.cross_entropy(
        output.logits.flatten(0, 1), answers.flatten(), ignore_index=IGNORED
    )
