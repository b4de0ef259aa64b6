"""Guards against regressions on the real corpora. The floors lie a little under the measured figures."""

import json
import os

import pytest

from tracking.agreement import evaluation as agreement
from tracking.breakdown import evaluation as breakdown
from tracking.breakdown.data import part_of, read_corpora
from tracking.settings import SHIPPED_WEIGHTS

pytestmark = pytest.mark.skipif(not os.environ.get("DEALTABLE_CORPORA"), reason="needs DEALTABLE_CORPORA")


def test_agreement_on_the_development_parts(tracker):
    scores = {row.corpus: row.tracker for row in agreement.evaluate(tracker) if row.part == "development"}
    assert scores["GPT-Negochat"].joint_accuracy > 0.56
    assert scores["GPT-Negochat"].f1 > 0.87
    assert scores["JobInterview"].joint_accuracy > 0.76
    assert scores["JobInterview"].f1 > 0.88


def test_the_card_tells_the_truth_about_the_shipped_weights(tracker):
    card = json.loads((SHIPPED_WEIGHTS / "breakdown.json").read_text())["corpora"]
    for name, dialogues in read_corpora().items():
        test = part_of(dialogues, "test")
        aucs = breakdown.score(name, test, tracker.read(test)).aucs
        assert list(aucs.values()) == pytest.approx(list(card[name]["test AUC"].values()), abs=0.002)
