"""The one training loop, for the shipped reader and for a researcher's own."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from tracking.readers.inputs import Inputs, batch_of
from tracking.readers.network import Network, Output
from tracking.training.examples import Example, renamed
from tracking.training.loss import losses_of

_RENAMED = 0.35
_WARM_UP = 0.05


class Schedule(NamedTuple):
    epochs: int
    turns_a_batch: int
    encoder_rate: float
    rate: float
    seed: int = 0


class Examples(NamedTuple):
    examples: Sequence[Example]
    repeats: float


def fit(
    network: Network,
    training: Sequence[Examples],
    validation: Mapping[str, Sequence[Example]],
    schedule: Schedule,
    checkpoint: Path,
    report: Callable[[str], None],
) -> None:
    """It goes on from the checkpoint, which it saves after each epoch."""
    groups = [
        {"params": [p for name, p in network.named_parameters() if name.startswith("encoder.") == is_encoder]}
        for is_encoder in (True, False)
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    # On a GPU, cuDNN's attention would plan afresh for each batch's shape.
    torch.backends.cuda.enable_cudnn_sdp(False)
    first = 0
    if checkpoint.exists():
        first, weights, moments = torch.load(checkpoint, map_location="cpu")
        network.load_state_dict(weights)
        optimizer.load_state_dict(moments)
        report(f"Going on after epoch {first}")
    nouns = sorted({pieces[0] for own, _ in training for example in own for pieces in example.names})
    for epoch in range(first, schedule.epochs):
        chance = random.Random(f"{schedule.seed} {epoch}")
        torch.manual_seed(chance.getrandbits(32))
        batches = list(batches_of(_drawn(training, chance), schedule.turns_a_batch))
        network.train()
        for step, batch in enumerate(batches):
            done = (epoch + (step + 0.5) / len(batches)) / schedule.epochs
            for group, rate in zip(
                optimizer.param_groups, (schedule.encoder_rate, schedule.rate), strict=True
            ):
                group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            batch = [renamed(e, nouns, chance) if nouns and chance.random() < _RENAMED else e for e in batch]
            loss = torch.stack(list(losses_of(batch, *run(network, batch)).values())).sum()
            optimizer.zero_grad()
            (loss / schedule.turns_a_batch).backward()  # type: ignore[no-untyped-call]
            if torch.nn.utils.clip_grad_norm_(network.parameters(), 1).isfinite():
                optimizer.step()
        network.eval()
        torch.save((epoch + 1, network.state_dict(), optimizer.state_dict()), checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
        report(f"Epoch {epoch + 1} of {schedule.epochs} is done")
        for name, examples in validation.items():
            report(f"  {name}: {_validation_losses(network, examples, schedule.turns_a_batch)}")


def run(network: Network, batch: Sequence[Example]) -> tuple[Inputs, Output]:
    inputs = batch_of([example.window.inputs for example in batch]).to(network.centre.device)
    return inputs, network(inputs)


def batches_of(examples: Sequence[Example], turns: int) -> Iterator[list[Example]]:
    batch, size = [], 0
    for number, example in enumerate(examples, 1):
        batch.append(example)
        size += len(example.targets.tone)
        if size >= turns or number == len(examples):
            yield batch
            batch, size = [], 0


def _drawn(training: Sequence[Examples], chance: random.Random) -> list[Example]:
    drawn = [e for own, repeats in training for e in own for _ in range(int(repeats + chance.random()))]
    chance.shuffle(drawn)
    return drawn


@torch.no_grad()
def _validation_losses(network: Network, examples: Sequence[Example], turns: int) -> str:
    totals: dict[str, float] = defaultdict(float)
    for batch in batches_of(examples, turns):
        for name, loss in losses_of(batch, *run(network, batch)).items():
            totals[name] += float(loss) / len(examples)
    return ", ".join(f"{name} {total:.3f}" for name, total in totals.items() if total)
