"""The dialogues that the shipped reader learns from and is scored on, and their three parts."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from tracking.corpora import (
    casino,
    craigslist,
    deal_or_no_deal,
    drills,
    gpt_negochat,
    jobinterview,
    stac,
    written,
)
from tracking.corpora.folder import LABELS, bucket
from tracking.dialogue import Dialogue, Turn, Value
from tracking.errors import TrackingError
from tracking.files import read_lines
from tracking.values import count_values, value_at

Part = Literal["training", "validation", "held out"]

GAMES, CHATS = "JobInterview games", "JobInterview chats"
_WRITTEN = "Model-written for this project"
_DRILLS = 5000
_MOST_IDLE_TURNS = 60


class Corpus(NamedTuple):
    name: str
    credit: str
    dialogues: list[Dialogue]
    repeats: float = 1
    """How often an epoch shows each training dialogue."""
    unsaid: float = 0.1
    """How likely a signed value is not to have been agreed in the chat."""
    risk_weight: float = 1

    def part(self, *parts: Part) -> list[Dialogue]:
        return [dialogue for dialogue in self.dialogues if dialogue.turns and part_of(dialogue) in parts]


def part_of(dialogue: Dialogue) -> Part:
    tenth = bucket(dialogue, 10)
    return "held out" if tenth < 2 else "validation" if tenth == 2 else "training"


def signed_corpora() -> list[Corpus]:
    """Real chats with the deals that were signed. Some of each also have model-labelled turns."""
    camps = [camp.dialogue for camp in casino.read()]
    return [
        Corpus("Craigslist", "He et al., 2018; see stanfordnlp.github.io/cocoa", list(craigslist.read())),
        Corpus("Deal or No Deal", "Lewis et al., 2017; CC BY-NC 4.0", list(deal_or_no_deal.read())),
        Corpus("CaSiNo", "Chawla et al., 2021; CC BY 4.0", camps, repeats=2, risk_weight=0.3),
        Corpus(
            CHATS, "Yamaguchi et al., 2021; MIT", list(jobinterview.read_chats()), unsaid=0.8, risk_weight=0.5
        ),
    ]


def labelled_corpora() -> list[Corpus]:
    # A game's last proposal is its deal, so learning from that would teach the reader to guess.
    games = [game.model_copy(update={"signed": None}) for game in jobinterview.read()]
    return [
        Corpus(GAMES, "Yamaguchi et al., 2021; MIT", games, repeats=3),
        Corpus(
            "GPT-Negochat",
            "After Konovalov et al., 2016; Apache-2.0",
            list(gpt_negochat.read_with_offers()),
            3,
        ),
    ]


def catan() -> Corpus:
    return Corpus(
        "Catan", "Asher et al., 2016; CC BY-NC-SA 4.0. Labels by Perret et al., 2014", stac.published(), 3
    )


def written_corpora(real_chats: Iterable[Dialogue] = ()) -> list[Corpus]:
    """The chats with labelled boards and disclosures, and those with labelled tones."""
    chats = list(written.read(real_chats))
    toned = {id(chat) for chat in chats if any(getattr(turn, "tone", None) for turn in chat.turns)}
    return [
        Corpus("Written chats", _WRITTEN, [c for c in chats if id(c) not in toned], 1.5, risk_weight=0.3),
        Corpus("Written endings", _WRITTEN, [c for c in chats if id(c) in toned]),
    ]


def drill_corpus(chats: Corpus, count: int = _DRILLS) -> Corpus:
    scenarios = dict.fromkeys(d.scenario for d in chats.part("training") if len(d.scenario.roles) == 2)
    generated = drills.generate(list(scenarios), count, seed=0)
    return Corpus("Drills", "Generated from model-written phrases", generated, repeats=0.6)


def training_corpora(without: Sequence[str] = ()) -> list[Corpus]:
    """`without` names signed corpora, all of whose dialogues are then left out."""
    signed = signed_corpora()
    if unknown := sorted({*without} - {corpus.name for corpus in signed if corpus.name != CHATS}):
        raise TrackingError(
            f'--without takes Craigslist, "Deal or No Deal" or CaSiNo, and not {unknown[0]!r}'
        )
    by_name = {corpus.name: corpus for corpus in (*signed, *labelled_corpora(), catan())}
    chats, endings = written_corpora(by_name[CHATS].dialogues)
    real = [corpus for corpus in by_name.values() if corpus.name not in without]
    originals = list(gpt_negochat.before_rephrasing(by_name["GPT-Negochat"].dialogues))
    ended = [d for corpus in real for d in corpus.dialogues if d.outcome in ("deal", "breakdown")]
    others = [
        Corpus("GPT-Negochat before its rephrasing", by_name["GPT-Negochat"].credit, originals, 2),
        Corpus("Model-labelled Catan", "Asher et al., 2016; CC BY-NC-SA 4.0", stac.model_labelled()),
        Corpus("Altered copies", "Of the real chats above", list(_altered(ended)), repeats=0.5),
        *(chats, endings, drill_corpus(chats)),
    ]
    return [*real, *others]


def _altered(dialogues: Iterable[Dialogue]) -> Iterator[Dialogue]:
    """Copies that keep only the outcome, so that issues, length and proposals can't pass for risk."""
    chance = random.Random(0)
    small_talk = [line for _, line in read_lines(LABELS / "small-talk.txt")]
    for dialogue in dialogues:
        scenario, roles = dialogue.scenario, dialogue.scenario.roles
        turns = [Turn(speaker=t.speaker, text=t.text) for t in dialogue.turns if t.text is not None]
        if dialogue.signed and any(issue.options for issue in scenario.issues):
            _add_proposals(dialogue, turns, chance)
        elif chance.random() < 0.6:
            scenario = scenario.model_copy(update={"issues": ()})
        else:
            continue
        if chance.random() < 0.1:
            at, count = chance.randint(0, len(turns) // 2), chance.randint(4, _MOST_IDLE_TURNS)
            turns[at:at] = [Turn(speaker=roles[n % 2], text=chance.choice(small_talk)) for n in range(count)]
        yield dialogue.model_copy(update={"scenario": scenario, "turns": turns, "signed": None})


def _add_proposals(dialogue: Dialogue, turns: list[Turn], chance: random.Random) -> None:
    """Made-up ones, which lead up to the signed deal. Most real chats at hand lack their own."""
    terms: dict[str, Value | None] = dict(dialogue.signed or {})
    at, issues, roles = len(turns), dialogue.scenario.issues, dialogue.scenario.roles
    for _ in range(chance.choice([1, 1, 2, 2, 3, 4, 6])):
        at = chance.randint(2 * at // 3, at)
        turns.insert(at, Turn(speaker=chance.choice(roles), proposal=terms))
        changed = [issue for issue in issues if chance.random() < 0.45]
        terms = terms | {i.name: value_at(i, chance.randrange(count_values(i)), roles) for i in changed}
