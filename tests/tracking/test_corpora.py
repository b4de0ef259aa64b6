"""The corpus readers, on made-up files in the publishers' formats."""

import pytest

from tracking.corpora import casino, craigslist, deal_or_no_deal, gpt_negochat, jobinterview, stac
from tracking.corpora.folder import LABELS, bucket
from tracking.errors import TrackingError
from tracking.files import read_json

ITEM = {"Title": "A bike", "Price": 100}
RANKS = {"value2issue": {"High": "Food", "Medium": "Water", "Low": "Firewood"}}


def listing(key, messages=3, outcome=None, item=ITEM):
    events = [{"agent": n % 2, "action": "message", "data": f"m{n}"} for n in range(messages)]
    return {
        "uuid": key,
        "scenario": {"kbs": [{"personal": {"Role": role}, "item": item} for role in ("seller", "buyer")]},
        "outcome": outcome,
        "events": [*events, {"agent": 0, "action": "offer", "data": {"price": 5}}],
    }


def test_deal_or_no_deal_merges_the_two_sides_and_hides_the_ending(put):
    mine, theirs = "1 2 3 1 1 5", "1 7 3 1 1 0"
    picks = "<selection> item0=1 item1=0 item2=0 <eos> reward=2"
    lines = [
        f"{mine} YOU: time : noon <eos> THEM: aye <eos> YOU: {picks} agree {theirs}",
        f"{theirs} THEM: time : noon <eos> YOU: aye <eos> THEM: {picks} agree {mine}",
        f"{mine} YOU: mine <eos> THEM: {picks} disagree {theirs}",
        f"{mine} THEM: nay <eos> YOU: <selection> no agreement <eos> reward=no agreement agree {theirs}",
        f"{mine} YOU: gone <eos> THEM: <selection> disconnect <eos> reward=disconnect agree {theirs}",
    ]
    put("deal-or-no-deal/data.txt", "\n".join(lines))
    assert [([(t.speaker, t.text) for t in d.turns], d.outcome) for d in deal_or_no_deal.read()] == [
        ([("first", "time : noon"), ("second", "aye")], "deal"),
        ([("first", "mine")], "breakdown"),
        ([("first", "nay")], "breakdown"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", r"data\.txt holds no finished dialogue"),
        ("1 2 3 1 1 5 YOU: mine <eos> THEM: <selection> item0=1 <eos> reward=2 disa", "line 1: .*cut short"),
        ("<input> 1 2 3 1 1 5 </input> YOU: <selection> <output> <no_agreement>", "not of data.txt"),
    ],
)
def test_a_deal_or_no_deal_file_that_would_be_misread_is_refused(put, content, message):
    put("deal-or-no-deal/data.txt", content)
    with pytest.raises(TrackingError, match=message):
        list(deal_or_no_deal.read())


def test_craigslist_keeps_messages_only_from_every_file(put):
    put("craigslist/dev/parsed.json", [listing("deal", 3, {"reward": 1}), listing("short", 2, {"reward": 0})])
    put(
        "craigslist/train/parsed.json",
        [listing("deal", 3, {"reward": 1}), listing("quit", 3, {"reward": "0"})],
    )
    deal, breakdown = craigslist.read()
    assert (deal.outcome, breakdown.outcome) == ("deal", "breakdown")
    assert [(t.speaker, t.text) for t in deal.turns] == [("seller", "m0"), ("buyer", "m1"), ("seller", "m2")]


def test_gpt_negochat_carries_labels_forward_and_keeps_unlabelled_dialogues(put):
    changes = read_json(LABELS / "gpt-negochat.json")["agreements"]["0"]
    turns = [{"role": "Candidate", "output": []}] * 36
    put("gpt-negochat/data/0.json", {"turns": turns})
    put("gpt-negochat/data/999.json", {"turns": [{"role": "Employer", "input": "good day"}]})
    labelled, unlabelled = gpt_negochat.read()
    assert labelled.turns[26].agreed == {}
    assert labelled.turns[27].agreed == labelled.turns[33].agreed == changes["27"]
    assert labelled.turns[35].agreed == {"Salary": 90000}
    assert (unlabelled.turns[0].text, unlabelled.turns[0].agreed) == ("good day", None)


def test_jobinterview_orders_by_time_and_takes_odd_proposals(put):
    game = {
        "id": "made-up",
        "status": "terminated",
        "users": [{"id": "w", "role": "worker"}, {"id": "r", "role": "recruiter"}],
        "comments": [{"user_id": "w", "body": "", "created_at": "2020-01-01 10:00:01.500000+09:00"}],
        "solutions": [{"user_id": "r", "body": {"Salary": 30.5}, "created_at": "2020-01-01 10:00:01+09:00"}],
    }
    put("jobinterview/data.json", [game])
    [read] = jobinterview.read()
    assert read.outcome == "breakdown"
    assert [(t.speaker, t.proposal, t.text) for t in read.turns] == [
        ("recruiter", {"Salary": 30.5}, None),
        ("worker", None, ""),
    ]


@pytest.mark.parametrize("corpus", [craigslist, deal_or_no_deal, gpt_negochat, jobinterview])
def test_a_missing_corpus_says_where_to_get_it_and_put_it(corpus, put, monkeypatch):
    with pytest.raises(TrackingError, match=r"corpora/.* is missing\. Get .*github"):
        list(corpus.read())
    monkeypatch.delenv("DEALTABLE_CORPORA")
    with pytest.raises(TrackingError, match=r"DEALTABLE_CORPORA is not set\. Get .*github"):
        list(corpus.read())


def test_a_damaged_corpus_names_the_place(put):
    put("deal-or-no-deal/data.txt", "\ncut short")
    put("jobinterview/data.json", [{"id": "made-up"}])
    with pytest.raises(TrackingError, match=r"data\.txt, line 2: .*no <selection>"):
        list(deal_or_no_deal.read())
    with pytest.raises(TrackingError, match=r"data\.json, game 1: 'status' is missing"):
        list(jobinterview.read())


def test_an_empty_corpus_is_refused(put):
    put("craigslist/parsed.json", [])
    with pytest.raises(TrackingError, match=r"holds no .*\. Get "):
        list(craigslist.read())


@pytest.mark.parametrize(
    ("chat", "taken"),
    [
        ("YOU: hi <eos> THEM: ok", "item0=1 item1=2 item2=0"),
        ("THEM: hi <eos> YOU: ok", "item0=0 item1=1 item2=2"),
    ],
)
def test_deal_or_no_deal_signs_one_deal_from_either_side(put, chat, taken):
    ending = f"YOU: <selection> {taken} <eos> reward=4"
    lines = [
        f"1 2 3 1 2 {n} {chat} <eos> {ending} {end} 1 7 3 1 2 0"
        for n, end in enumerate(("agree", "disagree"))
    ]
    put("deal-or-no-deal/data.txt", "\n".join(lines))
    deal, breakdown = deal_or_no_deal.read()
    assert deal.signed == {
        "Books": {"first": 1, "second": 0},
        "Hats": {"first": 2, "second": 1},
        "Balls": {"first": 0, "second": 2},
    }
    assert breakdown.signed is None


def test_craigslist_signs_only_an_accepted_price_that_the_scenario_allows(put):
    endings = [(1, 80.0), (0, 80), (1, 80.5), (1, 201), (1, None)]
    outcomes = [{"reward": reward, "offer": {"price": price}} for reward, price in endings]
    put("craigslist/parsed.json", [listing(str(n), 3, outcome) for n, outcome in enumerate(outcomes)])
    chats = list(craigslist.read())
    assert [chat.signed for chat in chats] == [{"Price": 80}, None, None, None, None]
    assert {(issue.min, issue.max) for chat in chats for issue in chat.scenario.issues} == {(10, 200)}


def test_the_chats_about_one_listing_fall_in_one_part(put):
    put(
        "craigslist/parsed.json", [listing(str(n), item=ITEM | {"Title": f"Bike {n % 2}"}) for n in range(20)]
    )
    buckets = [bucket(chat, 1000) for chat in craigslist.read()]
    assert buckets == buckets[:2] * 10
    assert buckets[0] != buckets[1]


def test_casino_signs_the_last_submitted_deal_from_its_senders_side_and_drops_the_buttons(put):
    def submit(sender, food):
        own = {"Food": food, "Water": 1, "Firewood": 0}
        sides = {"issue2youget": own, "issue2theyget": {name: str(3 - n) for name, n in own.items()}}
        return {"id": sender, "text": "Submit-Deal", "task_data": sides}

    def camp(*logs, ranks=RANKS):
        return {"dialogue_id": "made-up", "participant_info": {"a": ranks, "b": ranks}, "chat_logs": logs}

    hi, reject, accept, leave = (
        {"id": "a", "text": t} for t in ("hi", "Reject-Deal", "Accept-Deal", "Walk-Away")
    )
    put(
        "casino/casino.json",
        [camp(hi, submit("b", 3), reject, submit("b", 2), accept), camp(submit("b", 3), leave)],
    )
    (deal, levels), (breakdown, _) = casino.read()
    assert deal.signed == {"Food": {"a": 1, "b": 2}, "Water": {"a": 2, "b": 1}, "Firewood": {"a": 3, "b": 0}}
    assert ([turn.text for turn in deal.turns], deal.outcome, levels["b"]["Food"]) == (["hi"], "deal", "High")
    assert (breakdown.outcome, breakdown.signed, breakdown.turns) == ("breakdown", None, [])
    put(
        "casino/casino.json",
        [camp(hi), camp(hi, ranks={"value2issue": dict.fromkeys(casino.LEVELS, "Food")})],
    )
    with pytest.raises(TrackingError, match=r"dialogue 2: .*value2issue must rank"):
        list(casino.read())


def test_jobinterviews_chats_have_the_accepted_proposal_as_their_deal_and_not_as_a_turn(put):
    def move(second, body, **more):
        return {"user_id": "w", "body": body, "created_at": f"2020-01-01 10:00:0{second}", **more}

    game = {
        "id": "made-up",
        "status": "completed",
        "users": [{"id": "w", "role": "worker"}],
        "comments": [move(0, "hi")],
        "solutions": [move(1, {"Salary": 30}, accepted=True), move(2, {"Salary": 40})],
    }
    put("jobinterview/data.json", [game, game | {"id": "failed", "status": "terminated"}])
    [chat] = jobinterview.read_chats()
    assert (chat.id, chat.signed, [turn.text for turn in chat.turns]) == ("made-up", {"Salary": 30}, ["hi"])


def test_an_unknown_action_is_refused_by_name(put):
    events = [{"agent": 0, "action": action, "data": "hi"} for action in ("message", "Message", "MESSAGE ")]
    put("craigslist/parsed.json", [listing("a") | {"events": events}])
    assert [len(dialogue.turns) for dialogue in craigslist.read()] == [3]
    put("craigslist/parsed.json", [listing("a") | {"events": [*events, {"agent": 0, "action": "mesage"}]}])
    put("gpt-negochat/data/1.json", {"turns": [{"role": "Employer", "output": [{"Ofer": {"Salary": "1"}}]}]})
    pressed = {"id": "a", "text": "Cancel-Deal", "task_data": {"data": "cancel"}}
    put("casino/casino.json", [{"dialogue_id": 1, "participant_info": {"a": RANKS}, "chat_logs": [pressed]}])
    for read, cause in [
        (craigslist.read, "dialogue 1: .*'mesage' is not a known action"),
        (gpt_negochat.read_acts, r"1\.json: .*'Ofer' is not a known act"),
        (casino.read, "dialogue 1: .*'Cancel-Deal' is not a known action"),
    ]:
        with pytest.raises(TrackingError, match=cause):
            list(read())


@pytest.mark.parametrize(
    ("chat", "cause"),
    [
        ("YOU: hi <eos> THEY: ok <eos> YOU: <selection> agree", "'THEY' is not a known speaker"),
        ("YOU: hi <eos> THEM: <selection> timeout", "the ending 'timeout .*' has none of agree"),
    ],
)
def test_deal_or_no_deal_refuses_an_unknown_speaker_or_ending(put, chat, cause):
    put("deal-or-no-deal/data.txt", f"1 2 3 1 1 5 {chat} 1 0 3 2 1 4")
    with pytest.raises(TrackingError, match=f"line 1: .*{cause}"):
        list(deal_or_no_deal.read())


def test_stac_refuses_an_unknown_relation(put):
    record = {
        "id": "g_1",
        "edus": [{"speaker": "a", "text": "ore?"}],
        "relations": [{"type": "QA", "x": 0, "y": 0}],
    }
    for part in ("train", "dev", "test"):
        put(f"stac/{part}.json", record)
    put("stac/choas.txt", "ore?\nRule says : {}\nAnno says : {}\nTrue")
    with pytest.raises(TrackingError, match=r"line 1: .*'QA' is not a known relation"):
        list(stac.read())
