"""The corpora and their folds, with each dialogue as the paper's models see it: as act tags, or as words.

The acts come from the patterns of the paper's Table 4, and the constrained flow of its Figure 1.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from tracking.corpora import craigslist, deal_or_no_deal, jobinterview
from tracking.dialogue import Dialogue, Turn
from tracking.errors import TrackingError

FOLDS = 5
TITLES = {"deal-or-no-deal": "Deal or No Deal", "craigslist": "Craigslist", "jobinterview": "JobInterview"}
_LEAST_MESSAGES = 3
_LEAST_OF_EACH = 2 * FOLDS
_VALIDATION = 0.2

SEP, END, UNK = "<sep>", "<end>", "<unk>"
ACTS = ("<greet>", "<disagree>", "<agree>", "<inquire>", "<propose>", "<inform>")
TAGS = (*ACTS, UNK, SEP, END)
_WORD = re.compile(r"\w+(?=n't)|n't|'(?:s|m|d|ll|re|ve)\b|\d+(?:[.,]\d+)+|\w+|\S")
_PHRASES = {
    "greet": "hi|hello|yo|hey|hiya|howdy|how are you|good (?:day|afternoon|morning)",
    # The table lists "no problem" as an assent, which it could never be if its "no" counted here.
    "disagree": "isn't|worse|bad|sorry|no(?! problem)|not|nothing|don't|can't|cannot|afraid"
    "|a lot (?:lower|higher)|too (?:much|high|low)",
    "agree": "ok|okay|no problem|yes|great|perfect|thanks|gracias|thx|thank you|pleasure|fine|deal|cool"
    "|that works|(?:that|it) will work|(?:sounds|very|looks) good|i can do",
    "propose": "come down|highest|lowest|go (?:higher|lower)|i would like",
    "inquire": "what|where|when|which|how's|how about|how does|(?:do|did|will|would|could|are) you"
    "|(?:do|did|could) we|do i|let me know",
}
_SIGNS = {"propose": r"|\d", "inquire": r"|\?"}
_GENERIC = {act: rf"\b(?:{phrases})\b{_SIGNS.get(act, '')}" for act, phrases in _PHRASES.items()}
_WITH_ITEMS = _GENERIC | {"propose": _GENERIC["propose"] + r"|\b(?:ball|hat|book)s?\b"}
_STAGE = {"greet": 0, "disagree": 0, "agree": 0, "propose": 1, "inquire": 2}


class Example(NamedTuple):
    id: str
    texts: tuple[str, ...]
    """The chat in lower case, with one speaker's consecutive messages merged."""
    acts: tuple[str, ...]
    breakdown: bool

    @property
    def words(self) -> tuple[str, ...]:
        return (*(word for text in self.texts for word in (SEP, *_WORD.findall(text))), END)


class Corpus(NamedTuple):
    name: str
    examples: list[Example]

    @property
    def title(self) -> str:
        return TITLES.get(self.name, "Your games")

    @property
    def breakdowns(self) -> int:
        return sum(example.breakdown for example in self.examples)

    def folder(self, models: Path) -> Path:
        """It goes by the content, so that runs on a part of a corpus never mix with runs on the whole."""
        digest = hashlib.sha256(repr(self.examples).encode()).hexdigest()[:8]
        return models / "baselines" / "breakdown" / f"{self.name}-{digest}"


class Split(NamedTuple):
    training: list[Example]
    validation: list[Example]
    test: list[Example]


def published(name: str) -> Corpus:
    if name == "deal-or-no-deal":
        return corpus_of(name, deal_or_no_deal.read())
    if name == "craigslist":
        return corpus_of(name, craigslist.read())
    # The paper's 2,639 games are those that were not aborted, as its authors' code shows.
    games = (game for game in jobinterview.read() if game.outcome != "abandoned")
    return corpus_of(name, (g for g in games if sum(t.text is not None for t in g.turns) >= _LEAST_MESSAGES))


def split(corpus: Corpus, fold: int, seed: int, limit: int | None = None) -> Split:
    """All parts are stratified. `limit` thins out the training and validation parts, and never the test."""
    from sklearn.model_selection import StratifiedKFold, train_test_split

    examples = corpus.examples
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(examples, labels(examples))
    rest, test = ([examples[n] for n in part] for part in list(folds)[fold])
    if limit is not None and limit < len(rest) - 1:
        rest, _ = train_test_split(rest, train_size=limit, stratify=labels(rest), random_state=seed)
        if min(labels(rest).count(False), labels(rest).count(True)) < FOLDS:
            raise TrackingError(f"--limit {limit} leaves fewer than {FOLDS} dialogues of one outcome")
    training, held = train_test_split(rest, test_size=_VALIDATION, stratify=labels(rest), random_state=seed)
    return Split(training, held, test)


def labels(examples: Sequence[Example]) -> list[bool]:
    return [example.breakdown for example in examples]


def example(dialogue: Dialogue, *, items: bool = False) -> Example:
    messages = [turn for turn in dialogue.turns if turn.text is not None]
    texts = tuple(_merged(run) for _, run in groupby(messages, key=lambda turn: turn.speaker))
    tags: list[str] = []
    for acts in _acts_by_turn(dialogue, items):
        answers = tags[-1:] == ["<inquire>"]
        tags += [SEP, *([f"<{act}>" for act in acts] or ["<inform>" if answers else UNK])]
    return Example(str(dialogue.id), texts, (*tags, END), dialogue.outcome != "deal")


def find_acts(text: str, *, items: bool = False) -> list[str]:
    """The acts whose patterns occur, in order of their first matches, for as long as they follow the flow.

    The flow is one of greet, agree and disagree; then propose; then inquire. Disagree wins over agree.
    `items` adds the patterns that the table has for Deal or No Deal alone: naming an item proposes.
    """
    text, patterns = " ".join(text.split()), _WITH_ITEMS if items else _GENERIC
    starts = {act: found.start() for act, pattern in patterns.items() if (found := re.search(pattern, text))}
    if "disagree" in starts:
        starts.pop("agree", None)
    acts: list[str] = []
    for act in sorted(starts, key=starts.__getitem__):
        if acts and _STAGE[act] <= _STAGE[acts[-1]]:
            break
        acts.append(act)
    return acts


def _merged(turns: Iterable[Turn]) -> str:
    return " ".join(turn.text or "" for turn in turns).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def _acts_by_turn(dialogue: Dialogue, items: bool) -> Iterator[list[str]]:
    """Formal moves are turns of their own, so that the flow of a message next to them can't drop them."""
    open_proposal = False
    for (_, formal), run in groupby(dialogue.turns, key=lambda turn: (turn.speaker, turn.text is None)):
        if not formal:
            yield find_acts(_merged(run), items=items)
            continue
        acts: list[str] = []
        for move in run:
            if move.reject or open_proposal:
                if acts:
                    yield acts
                acts = ["disagree"]
            if not move.reject:
                acts.append("propose")
            open_proposal = not move.reject
        yield acts


def corpus_of(name: str, dialogues: Iterable[Dialogue]) -> Corpus:
    examples = (example(dialogue, items=name == "deal-or-no-deal") for dialogue in dialogues)
    corpus = Corpus(name, sorted({example.id: example for example in examples}.values()))
    deals = len(corpus.examples) - corpus.breakdowns
    if min(deals, corpus.breakdowns) < _LEAST_OF_EACH:
        advice = " The authors' full release has both." if name == "jobinterview" else ""
        raise TrackingError(
            f"{corpus.title}: the deals number {deals} and the breakdowns {corpus.breakdowns}, "
            f"but five folds need {_LEAST_OF_EACH} of each.{advice}"
        )
    return corpus
