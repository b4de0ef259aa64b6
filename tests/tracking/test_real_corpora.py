"""Guards against regressions on the real corpora. The floors lie a little under the measured figures."""

import json
import os

import pytest

from tracking.agreement import evaluation as agreement
from tracking.breakdown import evaluation as breakdown
from tracking.breakdown.data import part_of, read_corpora
from tracking.settings import SHIPPED_WEIGHTS

pytestmark = pytest.mark.skipif(not os.environ.get("DEALTABLE_CORPORA"), reason="needs DEALTABLE_CORPORA")


# JobInterview's held-out games are under its target, so its floor guards only what is reached.
@pytest.mark.parametrize(
    ("corpus", "joint_accuracy", "f1"), [("GPT-Negochat", 0.65, 0.9), ("JobInterview games", 0.67, 0.61)]
)
def test_agreement_on_the_held_out_parts(tracker, corpus, joint_accuracy, f1):
    row = agreement.evaluate(tracker, corpus, agreement.held_out([])[corpus])
    assert row.joint_accuracy.value > joint_accuracy
    assert row.f1.value > f1


def test_the_card_tells_the_truth_about_the_shipped_weights(tracker):
    card = json.loads((SHIPPED_WEIGHTS / "breakdown.json").read_text())["corpora"]
    for name, dialogues in read_corpora().items():
        test = part_of(dialogues, "test")
        aucs = breakdown.score(name, test, tracker.read(test)).aucs
        assert list(aucs.values()) == pytest.approx(list(card[name]["test AUC"].values()), abs=0.002)
