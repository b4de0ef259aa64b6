"""`train disclosure --baseline` and `evaluate disclosure --baseline`."""

from argparse import ArgumentParser

import pytest

from tests.tracking.baselines.disclosure.chats import files
from tests.tracking.commands import rows
from tests.tracking.test_stac import block
from tracking.baselines.disclosure import commands
from tracking.baselines.disclosure.training import Run
from tracking.errors import TrackingError


def run(command, *arguments, **options):
    parser = ArgumentParser()
    getattr(commands, f"add_{command}_arguments")(parser)
    options = {"output": None, "seed": 0, "epochs": None, "dialogues": None, **options}
    parsed = vars(parser.parse_args(["--baseline", "maxent", *arguments]))
    return getattr(commands, command)(parsed | options, lambda progress: None)


def test_train_prints_the_tables_and_evaluate_repeats_them(put_stac):
    put_stac()
    report = run("train")
    assert (
        "1 of the paper's 7 games, 20 dialogues, 120 turns; 80 are labelled, and 40 of those reveal" in report
    )
    links, revealing, rules, pipeline = map(rows, report.split("Table ")[1:])
    assert links["Question-answer, all pairs"] == links["Q-Elab, true pairs"] == ["1.000"] * 3
    assert revealing["Baseline"] == ["0.500"] * 7
    assert revealing["MaxEnt, predicted links"] == ["1.000"] * 7
    assert rules["Resource, rules"][::2] == ["1.000", "1.000"]
    assert rules["Interval, rules"][::2] == ["0.500", "0.500"]
    assert float(rules["Resource, baseline"][0]) < 0.5
    assert pipeline["Predicted turns and links"] == ["0.750", "0.500"]
    assert report.startswith(run("evaluate"))
    mistakes = run("evaluate", "--misclassified")
    assert "20 of 80 turns are wrong" in mistakes
    assert (
        "_0, turn 3: labelled sheep 2 or more, read as sheep 1 or more\n    I give 2 fine sheep" in mistakes
    )


def test_evaluate_needs_a_run_on_the_same_files(put_stac, data_dir):
    put_stac(10)
    with pytest.raises(TrackingError, match="No run is saved"):
        run("evaluate")
    path = data_dir / "models" / commands.RUN_FILE
    path.parent.mkdir(parents=True)
    Run(seed=0, corpus="another", dialogues={}).save(path)
    with pytest.raises(TrackingError, match="is from other STAC files"):
        run("evaluate")
    path.write_text("{}")
    with pytest.raises(TrackingError, match=r"maxent\.json: seed: Field required"):
        run("evaluate")


def test_output_chooses_the_folder(put_stac, tmp_path):
    put_stac(10)
    run("train", output=tmp_path / "elsewhere", seed=3)
    assert Run.load(tmp_path / "elsewhere/baselines/disclosure/maxent.json").seed == 3


def test_too_little_to_learn_from(put_stac, put):
    put_stac(9)
    with pytest.raises(TrackingError, match="9 labelled dialogues, too few"):
        run("train")
    put("stac/train.json", files(10)["train.json"])
    put("stac/choas.txt", block("really truly?"))
    with pytest.raises(TrackingError, match="labelled as revealing"):
        run("train")


@pytest.mark.parametrize("flag", ["dialogues", "epochs"])
def test_flags_of_the_shipped_reader_are_refused(flag):
    with pytest.raises(TrackingError, match=f"--{flag} doesn't go with --baseline"):
        run("train", **{flag: 1})


def test_misclassified_needs_baseline():
    with pytest.raises(TrackingError, match="goes with --baseline"):
        commands.refuse_stray_flags({"misclassified": True})
