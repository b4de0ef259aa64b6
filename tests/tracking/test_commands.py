import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tests.tracking.commands import run
from tests.tracking.scenarios import JOB

GAME = {
    "id": "g1",
    "scenario": JOB.model_dump(mode="json"),
    "turns": [
        {"speaker": "a", "text": "35 and\N{LINE SEPARATOR}Sydney?", "seq": 1},
        {"speaker": "b", "text": "sounds good"},
    ],
}
LINE = json.dumps(GAME, ensure_ascii=False)


@pytest.fixture
def file(tmp_path, untrained):
    def file(content):
        path = tmp_path / "games.jsonl"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return file


def changed(**fields):
    return json.dumps(GAME | fields)


def test_track_prints_a_line_a_dialogue(file):
    first, second = run("track", file(f"{LINE}\n{changed(id='g2', turns=[])}\n")).splitlines()
    assert [list(turn) for turn in json.loads(first)["turns"]] == [
        ["agreed", "breakdown", "warn", "disclosures", "settled_by", "put_forward", "signs", "unread"]
    ] * 2
    assert json.loads(second) == {"id": "g2", "turns": []}


def test_track_reads_a_bom_crlf_and_blank_lines_alike(file):
    assert run("track", file(f"\ufeff{LINE}\r\n\r\n  \r\n{LINE}")) == run("track", file(f"{LINE}\n{LINE}\n"))


def test_track_ignores_labels_however_odd(file):
    turns = [turn | {"agreed": [1], "disclosures": 7, "offers": 0} for turn in GAME["turns"]]
    assert run("track", file(changed(outcome={"a": 1}, signed=[], turns=turns))) == run("track", file(LINE))


def with_issue(**issue):
    return changed(scenario={"roles": ["a", "b"], "issues": [{"name": "X", **issue}]})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": ', "line 2, column 8: not valid JSON"),
        ("[]", "line 2: expected one dialogue"),
        ("[" * 100_000, "line 2: nested too deeply"),
        ("{}", "line 2: id: Field required"),
        (
            changed(turns=[{"speaker": "c", "text": ""}]),
            "turns[0].speaker: 'c' is not in the scenario's roles",
        ),
        (changed(turns=[{"speaker": "a"}]), "turns[0]: a turn needs exactly one of"),
        (changed(turns=[{"speaker": "a", "text": 5}]), "turns[0].text: Input should be a valid string"),
        (changed(turns=[{"speaker": "a", "proposal": {"Salary": []}}]), "turns[0].proposal.Salary: Input"),
        (with_issue(), "scenario.issues[0]: an issue needs either options, or min and max"),
        (with_issue(min=2, max=1), "min is above max"),
        (with_issue(min=1, max=2, step=0), "step must be above 0"),
        (with_issue(min=1, max=float("inf")), "scenario.issues[0].max: Input should be a finite number"),
        (with_issue(options=[{"name": "A"}, {"name": "A"}]), "the option 'A' is listed twice"),
    ],
    ids=lambda value: value[-30:],
)
def test_track_names_the_fault_and_prints_nothing(file, line, message):
    output = StringIO()
    with pytest.raises(CommandError) as error:
        call_command("track", str(file(f"{LINE}\n{line}\n")), stdout=output)
    assert "games.jsonl, line 2" in str(error.value)
    assert message in str(error.value)
    assert output.getvalue() == ""


def test_track_on_a_file_that_cannot_be_read(file, tmp_path):
    with pytest.raises(CommandError, match=r"absent\.jsonl: No such file"):
        run("track", tmp_path / "absent.jsonl")
    with pytest.raises(CommandError, match=r"games\.jsonl, line 2: not UTF-8"):
        run("track", file(b"\n\xe9"))


@pytest.mark.parametrize("content", ["", "\ufeff \r\n\n"])
def test_track_says_that_a_file_is_empty(file, content):
    with pytest.raises(CommandError, match=r"games\.jsonl: it holds no dialogue"):
        run("track", file(content))
