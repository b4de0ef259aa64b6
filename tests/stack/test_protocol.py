"""The socket protocol, against real servers: embedded, and on Postgres, Redis and Celery."""

import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import InvalidStatus

from negotiation.rules.scenario import job_interview
from tests.clients import TERMS, Player, chat, pair
from tests.servers import Server, environment


def numbers_in(value):
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return {number for item in inner for number in numbers_in(item)}
    return {value} if isinstance(value, float) and value not in (0, 1) else set()


def test_a_correction_reaches_the_players_other_tab_and_not_the_partner(urls):
    first, second = pair(*urls)
    other_tab = Player(urls[1], token=first.token)
    assert other_tab.snapshot["corrections"]["standing"] == {}
    assert first.send("correct", issue="Workplace", value="Mars")["reason"] == "bad_terms"
    assert first.send("correct", issue="Workplace", value="Tokyo")["type"] == "ack"
    for tab in (first, other_tab):
        tab.expect("corrections", standing={"Workplace": "Tokyo"})

    assert first.do("say", text="How about Sydney?")["seq"] == 1
    second.do("say", text="ok")
    for tab in (first, other_tab):
        tab.expect("corrections", standing={})
    second.expect("reading", seq=2)
    assert not any(frame["type"] == "corrections" for frame in second.frames)


def test_leaving_ends_the_wait_in_every_tab_but_no_game(urls):
    leaver = Player(urls[0])
    other_tab = Player(urls[1], token=leaver.token)
    other_tab.expect("waiting")
    leaver.socket.send(json.dumps({"type": "leave"}))
    for tab in (leaver, other_tab):
        tab.expect("unmatched", reason="left_lobby")
    assert leaver.send("leave")["type"] == "ack"
    seated, _ = pair(*urls)
    assert seated.send("leave")["reason"] == "in_game"


def test_a_server_without_the_encoder_plays_on_and_logs_why_once(fresh_data_dir, tmp_path, request):
    data_dir = shutil.copytree(fresh_data_dir, tmp_path / "data")
    server = Server(environment(data_dir, DEALTABLE_ENCODER=str(tmp_path / "missing")), tmp_path)
    request.addfinalizer(server.kill)
    first, second = pair(server.start().url)
    for seq in (1, 2):
        first.do("say", text="How about Sydney?")
        reading = second.expect("reading", seq=seq)
        assert (reading["has_board"], reading["agreed"], reading["breakdown"]) == (False, {}, None)
    [line] = [line for line in server.log.read_text().splitlines() if "No aid is available" in line]
    assert "DEALTABLE_ENCODER" in line


def test_a_whole_game_is_played_tracked_and_exported(servers, urls, tmp_path):
    first, second = pair(*urls)
    assert {first.snapshot["role"], second.snapshot["role"]} == {"recruiter", "worker"}
    first.do("say", text="How about Sydney?")
    second.do("say", text="Sydney works for me")
    for player in (first, second):
        reading = player.expect("reading", seq=2)
        assert (reading["agreed"], reading["disclosures"]) == ({"Workplace": "Sydney"}, [])
        assert 0 < reading["breakdown"] < 1 and reading["warn"] is False
    assert first.send("propose", terms=TERMS)["reason"] == "too_early"
    chat(first, second, 4)
    second.do("reject", proposal=first.do("propose", terms=TERMS | {"Salary": 50})["seq"])
    first.do("accept", proposal=second.do("propose", terms=TERMS)["seq"])

    endings = [player.expect("event", kind="end") for player in (first, second)]
    for player, partner, theirs in ((first, second, endings[1]), (second, first, endings[0])):
        assert [event["seq"] for event in player.events] == list(range(1, 12))
        assert (player.events[-1]["outcome"], player.events[-1]["terms"]) == ("deal", TERMS)
        live = player.frames
        player.connect(urls[0])
        assert player.snapshot["events"][-1] in endings
        secrets = numbers_in([partner.snapshot["preferences"], theirs["score"]])
        assert len(secrets) > 10 and not secrets & numbers_in([live, player.frames])
        assert job_interview().role(partner.snapshot["role"]).brief not in json.dumps([live, player.frames])

    servers[0].manage("export_games", "--format", "jobinterview", "--output", tmp_path / "games.json")
    games = {game["id"]: game for game in json.loads((tmp_path / "games.json").read_text())}
    assert [solution["accepted"] for solution in games[first.snapshot["game"]]["solutions"]] == [None, True]


BAD_FRAMES = [
    ("not json", None),
    ("[1]", None),
    (b"binary", None),
    ("[" * 50_000, None),
    ('{"type": "say", "text": "no id"}', None),
    ('{"type": "say", "id": "", "text": "x"}', ""),
    ('{"type": "say", "id": 7, "text": "x"}', 7),
    (json.dumps({"type": "say", "id": "i" * 65, "text": "x"}), "i" * 65),
    ('{"id": "a"}', "a"),
    ('{"type": "dance", "id": "a"}', "a"),
    ('{"type": ["say"], "id": "a"}', "a"),
    ('{"type": "\\ud800", "id": "a"}', "a"),
    ('{"type": "end", "id": "a", "outcome": "deal"}', "a"),
    ('{"type": "say", "id": "a"}', "a"),
    ('{"type": "say", "id": "a", "text": 5}', "a"),
    ('{"type": "say", "id": "a", "text": " \\n "}', "a"),
    ('{"type": "say", "id": "a", "text": "a\\u0000"}', "a"),
    ('{"type": "say", "id": "a", "text": "a\\ud800"}', "a"),
    (json.dumps({"type": "say", "id": "a", "text": "x" * 2001}), "a"),
    ('{"type": "propose", "id": "a", "terms": []}', "a"),
    ('{"type": "propose", "id": "a", "terms": {"\\ud800": 1}}', "a"),
    (json.dumps({"type": "propose", "id": "a", "terms": TERMS | {"Salary": float("nan")}}), "a"),
    ('{"type": "accept", "id": "a", "proposal": true}', "a"),
    ('{"type": "accept", "id": "a", "proposal": 1}', "a"),
    ('{"type": "reject", "id": "a", "proposal": 99999999999999999999999}', "a"),
]


def test_bad_frames_are_refused_and_the_game_goes_on(urls):
    first, second = pair(*urls)
    chat(first, second)
    for frame, command_id in BAD_FRAMES:
        answer = first.send_raw(frame)
        assert (answer["type"], answer["id"]) == ("refused", command_id), frame
        assert answer["reason"] and answer["message"]
    text = " <b>\N{GRINNING FACE}</b>\n\N{RIGHT-TO-LEFT OVERRIDE}".ljust(2000, "é")
    first.do("say", text=text)
    assert second.expect("event", seq=7)["text"] == text


def test_a_command_in_the_lobby_is_refused(urls):
    first = Player(urls[0])
    assert first.send("say", text="anyone?")["reason"] == "no_game"
    assert Player(urls[1]).snapshot["events"] == []


@pytest.mark.parametrize("token", ["unknown", "no/such/path", "%00"])
def test_an_unknown_token_gets_404(urls, token):
    with pytest.raises(InvalidStatus) as refused:
        Player(urls[0], token=token)
    assert refused.value.response.status_code == 404


def test_a_second_tab_has_the_same_seat_and_a_resend_from_it_is_stored_once(urls):
    first, second = pair(*urls)
    tab = Player(urls[1], token=first.token)
    assert tab.snapshot["preferences"] == first.snapshot["preferences"]
    for number in range(10):
        command = json.dumps({"type": "say", "id": f"twice-{number}", "text": str(number)})
        with ThreadPoolExecutor() as pool:
            answers = pool.map(Player.send_raw, (first, tab), (command, command))
        assert [answer["type"] for answer in answers] == ["ack", "ack"]
    assert second.do("walk_away")["seq"] == 11
    assert tab.expect("event", kind="end")["seq"] == 12


def test_when_both_accept_at_once_there_is_one_deal(urls):
    first, second = pair(*urls)
    chat(first, second)
    proposals = [player.do("propose", terms=TERMS)["seq"] for player in (second, first)]
    with ThreadPoolExecutor() as pool:
        answers = pool.map(
            lambda player, seq: player.send("accept", proposal=seq), (first, second), proposals
        )
    assert sorted(answer.get("reason", "") for answer in answers) == ["", "game_over"]
    assert first.expect("event", kind="end")["seq"] == 10


def test_typing_and_presence_reach_the_partner(urls):
    first, second = pair(*urls)
    first.socket.send('{"type": "typing"}')
    second.expect("typing")
    first.close()
    second.expect("status", partner_present=False)
    since = len(second.frames)
    first.connect(urls[0])
    second.expect("status", since, partner_present=True)


def test_arrivals_are_seated_in_pairs(urls):
    with ThreadPoolExecutor(20) as pool:
        arrivals = list(pool.map(Player, urls * 30))
    seats = [(player.snapshot["game"], player.snapshot["role"]) for player in arrivals]
    assert len(set(seats)) == 60
    assert set(Counter(game for game, _ in seats).values()) == {2}
    for player in arrivals:
        player.close()


def test_the_bot_plays_to_a_deal_with_the_board_following(urls):
    player = Player(urls[0], "?partner=bot")
    assert player.snapshot["bot"] is True
    player.until(lambda frame: player.events)
    while not (proposals := [event for event in player.events if event["kind"] == "propose"]):
        seq = player.do("say", text="ok")["seq"]
        if "proposal" in player.expect("event", seq=seq + 1)["text"]:
            player.expect("event", kind="propose")
    assert player.expect("reading", seq=proposals[0]["seq"])["agreed"] == proposals[0]["terms"]
    player.do("accept", proposal=proposals[0]["seq"])
    assert player.expect("event", kind="end")["outcome"] == "deal"


def test_a_killed_server_returns_players_to_their_seats_and_forgets_who_was_waiting(server):
    first, second = pair(server.url)
    chat(first, second, 3)
    first.expect("event", seq=3)
    before, history = first.snapshot, first.events
    Player(server.url).expect("waiting")
    server.kill()
    server.start()
    first.connect(server.url)
    assert first.snapshot["events"] == history
    assert all(first.snapshot[name] == before[name] for name in ("game", "role", "preferences"))
    assert (
        first.send_raw(json.dumps({"type": "say", "id": "c1", "text": history[0]["text"]}))["type"] == "ack"
    )
    assert first.do("say", text="still here")["seq"] == 4
    first.expect("reading", seq=4)
    pair(server.url)
