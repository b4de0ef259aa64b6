"""Joint accuracy against the fraction of the training data, as in the paper's Figure 2."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tracking.baselines.agreement.results import Result
from tracking.dialogue import Dialogue


def draw(
    results: Sequence[Result], dialogues: Sequence[Dialogue], levels: Mapping[str, float], path: Path
) -> None:
    """One curve for each system that ran at several fractions, and a flat line for each of `levels`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for system, curve in curves(results).items():
        percents = [result.recipe.percent for result in curve]
        means, lows, highs = zip(*(result.score(dialogues).joint_accuracy for result in curve), strict=True)
        (line,) = axes.plot(percents, means, marker="o", label=system)
        axes.fill_between(percents, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)
    for (name, level), style in zip(levels.items(), ("--", ":", "-."), strict=False):
        axes.axhline(level, color="dimgray", linestyle=style, linewidth=1, label=name)
    axes.set(xlabel="Training dialogues used (%)", ylabel="Joint accuracy", xlim=(0, 103), ylim=(0, 1))
    axes.legend(loc="upper left", frameon=False, fontsize="small")
    figure.savefig(path, dpi=100)


def curves(results: Sequence[Result]) -> dict[str, list[Result]]:
    systems: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda result: result.recipe.percent):
        systems.setdefault(result.system, []).append(result)
    return {system: curve for system, curve in systems.items() if len(curve) > 1}
