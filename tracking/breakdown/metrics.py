"""Scores forecasts. It knows no model."""

import math
from collections.abc import Sequence

from tracking.breakdown.data import broke_down
from tracking.dialogue import Dialogue
from tracking.extras import scikit_learn

CUTS = (0.5, 0.75, 1.0)


def aucs_at_cuts(
    dialogues: Sequence[Dialogue], risks: Sequence[Sequence[float]]
) -> dict[float, float | None]:
    """ROC-AUC of the risk once that share of each chat is read. None unless both outcomes occur."""
    outcomes = [broke_down(dialogue) for dialogue in dialogues]
    if len(set(outcomes)) < 2:
        return dict.fromkeys(CUTS)
    auc = scikit_learn().metrics.roc_auc_score
    return {cut: float(auc(outcomes, [row[math.ceil(cut * len(row)) - 1] for row in risks])) for cut in CUTS}
