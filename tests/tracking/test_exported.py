"""The readers of exports, and of the JobInterview format."""

import json
from io import StringIO

import pytest
from django.core.management import call_command

from negotiation.rules.issues import NumberIssue, Option, OptionIssue
from negotiation.rules.scenario import Role, Scenario
from tests.clients import TERMS
from tests.games import Match
from tests.tracking.scenarios import JOB
from tracking.corpora import exported, jobinterview
from tracking.errors import TrackingError

FLAT = Scenario(
    name="Flat",
    roles=(Role(name="landlord"), Role(name="tenant")),
    issues=(
        NumberIssue(name="Rent", min=800, max=1000, step=50, wants_more="landlord"),
        OptionIssue(name="Floor", options=(Option(name="Ground"), Option(name="Attic"))),
    ),
)


def line(key, outcome="deal", turns=1, **more):
    said = [{"speaker": "a", "text": "well"}] * turns
    return {"id": key, "outcome": outcome, "scenario": {"roles": ["a", "b"]}, "turns": said, **more}


def game(key, status="completed", **more):
    utilities = [{"name": "Rent", "type": "INTEGER", "min": 1, "max": 9}]
    return {
        "id": key,
        "status": status,
        "users": [{"id": role[0], "role": role, "utilities": utilities} for role in ("worker", "recruiter")],
        "comments": [{"user_id": "w", "body": "well", "created_at": "2020-01-01 10:00:00+09:00"}],
        "solutions": [],
        **more,
    }


@pytest.fixture
def write(tmp_path):
    def write(*records, name="export"):
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
        return tmp_path / name

    return write


@pytest.mark.django_db
def test_both_formats_of_a_real_export_give_the_same_games(tmp_path):
    Match().deal(TERMS)
    Match(FLAT).deal({"Rent": 900, "Floor": "Attic"})
    walked = Match()
    walked.chat()
    walked.do("worker", "walk_away")
    read = {}
    for name in ("dialogues", "jobinterview"):
        call_command("export_games", "--format", name, "--output", tmp_path / name, stdout=StringIO())
        read[name] = exported.read([tmp_path / name]).dialogues
    assert [dialogue.outcome for dialogue in read["dialogues"]] == ["deal", "deal", "breakdown"]
    for one, other in zip(*read.values(), strict=True):
        assert (one.id, one.outcome, one.turns) == (other.id, other.outcome, other.turns)
    usual, flat, _ = read["jobinterview"]
    assert "pay" in usual.scenario.issues[0].aliases
    rent, floor = flat.scenario.issues
    assert (rent.min, rent.max, rent.step, [o.name for o in floor.options]) == (
        800,
        1000,
        50,
        ["Ground", "Attic"],
    )
    assert exported.read([tmp_path / name for name in read]).left_out == {"repeated": 3}


def test_what_is_left_out_is_counted_once_with_its_reason(write, caplog):
    lines = write(
        line(1),
        line("1", "breakdown"),
        line(2, "abandoned", turns=0),
        line(3, "abandoned", bot=True),
        line(4, "breakdown", turns=0),
    )
    games = [game("a", "terminated"), game("b", "aborted"), game("c", bot=True), game("d", comments=[])]
    export = exported.read([lines, write(games, name="games"), write(name="empty")])
    assert [(d.id, d.outcome) for d in export.dialogues] == [(1, "deal"), ("a", "breakdown")]
    assert "empty holds no games" in caplog.text
    assert export.summary() == (
        "Games read: 2, of which 1 broke down. "
        "Left out: 1 repeated, 2 abandoned, 2 with the bot, 2 with no turns."
    )


@pytest.mark.parametrize("mark", ["simulated", "erased"])
def test_a_game_that_holds_no_peoples_words_is_left_out(write, mark):
    lines = write(line(1, **{mark: True}), line(2, **{mark: False}))
    export = exported.read([lines, write([game("a", **{mark: True})], name="games")])
    assert ([dialogue.id for dialogue in export.dialogues], export.left_out) == ([2], {mark: 2})


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([line(1), line(2, None)], "line 2: the outcome is missing; it must be deal, breakdown or abandoned"),
        ([line(1, "won")], "line 1: the outcome is 'won'"),
        ([line(1, bot="no")], "line 1: \"bot\" is 'no'"),
        ([[game("a"), game("b", "won")]], "game 2: .*the status is 'won'; it must be completed"),
        ([[{key: value for key, value in game("a").items() if key != "status"}]], "'status' is missing"),
        ([[game("a", comments=[{"user_id": "x", "created_at": "2020-01-01"}])]], "'x' is not one of"),
        ([[line(1)]], "game 1: dialogues go one to a line"),
        ([[7]], "game 1: not in the expected format"),
    ],
)
def test_a_bad_export_names_the_place_and_the_cause(write, records, message):
    with pytest.raises(TrackingError, match=message):
        exported.read([write(*records)])


def test_the_oddities_of_the_full_release_are_read_as_they_are(put):
    def proposal(second, body):
        return {"user_id": "r", "body": body, "accepted": True, "created_at": f"2020-01-01 01:00:0{second}"}

    twice = [proposal(2, {"Salary": 30.5}), proposal(1, {"Company": "Apple"})]
    put("jobinterview/data.json", [game("a", solutions=twice), game("b"), game("c", "aborted", comments=[])])
    accepted_twice, never_accepted, empty = jobinterview.read()
    assert [turn.proposal for turn in accepted_twice.turns] == [None, {"Company": "Apple"}, {"Salary": 30.5}]
    assert (never_accepted.outcome, empty.outcome, empty.turns) == ("deal", "abandoned", [])


def labelled(key, turns, **more):
    return {
        "id": key,
        "scenario": JOB.model_dump(mode="json"),
        "turns": [{"speaker": "a", **t} for t in turns],
        **more,
    }


@pytest.mark.django_db
@pytest.mark.parametrize("name", ["dialogues", "jobinterview"])
def test_an_exports_signed_deals_are_set_against_its_messages_alone(tmp_path, name):
    signed, walked = Match(), Match()
    for match in (signed, walked):
        match.chat()
    signed.deal(TERMS)
    walked.do("worker", "walk_away")
    call_command("export_games", "--format", name, "--output", tmp_path / name, stdout=StringIO())
    [chat] = exported.read_labelled([tmp_path / name], "agreement", print)
    assert (chat.signed, chat.outcome) == (TERMS, None)
    assert chat.turns
    assert all(turn.text for turn in chat.turns)


def test_each_reading_gets_its_own_labels_and_no_other(write):
    turn = {"text": "ok", "agreed": {"pay": "35"}, "disclosures": []}
    path = write(*[labelled(1, [turn], outcome="deal", signed={"SALARY": 35})] * 2)
    found = [
        (chat.turns[0].agreed, chat.signed, chat.turns[0].disclosures, chat.outcome)
        for reading in ("agreement", "disclosure", "breakdown")
        for chat in exported.read_labelled([path], reading, print)
    ]
    assert found == [
        ({"Salary": 35}, {"Salary": 35}, None, None),
        (None, None, [], None),
        (None, None, None, "deal"),
    ]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (
            labelled(1, [{"text": "a", "agreed": {}}, {"text": "b"}]),
            r'line 1, turns\[1\]: "agreed" is missing',
        ),
        (labelled(1, [{"text": "a"}]), 'give the deal as "signed"'),
        (labelled(1, [{"text": "a"}], signed={"Salary": 99}), "line 1: signed: .*allow 99 for Salary"),
        (labelled(1, [{"text": "a"}], signed={"Town": "Rome"}), "line 1: signed: 'Town' is not one of"),
        (labelled(1, [{"text": "a"}], signed={"Salary": 30}, bot=True), "No dialogue between two people"),
        (labelled(1, [{"text": "a"}], outcome="breakdown"), "No dialogue between two people"),
        (line(1, signed={"Salary": 30}), "line 1: its scenario has no issues"),
    ],
)
def test_a_wrong_or_missing_agreement_is_named(write, record, message):
    with pytest.raises(TrackingError, match=message):
        exported.read_labelled([write(record)], "agreement", print)


def test_disclosures_are_put_in_the_scenarios_spelling_or_refused(write):
    def read(**disclosure):
        path = write(labelled(1, [{"text": "hm", "disclosures": [disclosure]}]))
        return exported.read_labelled([path], "disclosure", print)[0].turns[0].disclosures

    assert read(Issue="city", kind="Wants", value="australia") == [
        {"issue": "Workplace", "kind": "wants", "value": "Sydney"}
    ]
    assert read(issue="pay", kind="range", low="35") == [
        {"issue": "Salary", "kind": "range", "low": 35, "high": None}
    ]
    assert read(issue="pay", kind="priority", level="HIGH") == [
        {"issue": "Salary", "kind": "priority", "level": "high"}
    ]
    for disclosure, cause in [
        ({"issue": "city", "kind": "wants", "value": "Rome"}, "'Rome' is not an option of Workplace"),
        ({"issue": "city", "kind": "likes"}, "'likes' is not a kind of disclosure"),
        ({"issue": "ore", "kind": "holds"}, "'ore' is not in the scenario"),
        ({"issue": "city", "kind": "priority"}, "'level' is missing"),
    ]:
        with pytest.raises(TrackingError, match=rf"line 1, turns\[0\].disclosures: .*{cause}"):
            read(**disclosure)


def test_a_split_that_the_jobinterview_format_has_in_words_is_read_as_shares(write):
    terms = {"Rent": "recruiter 4, worker 0"}
    accepted = {"user_id": "r", "body": terms, "accepted": True, "created_at": "2020-01-01 10:00:01+09:00"}
    added = {"scenario": {"issues": [{"name": "Rent", "split": 4}]}}
    [read] = exported.read([write([game("a", solutions=[accepted], dealtable=added)])]).dialogues
    assert read.signed == read.turns[-1].proposal == {"Rent": {"worker": 0, "recruiter": 4}}
    assert not read.turns[-1].off_scenario
