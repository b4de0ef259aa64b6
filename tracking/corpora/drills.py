"""Generated chats that drill the labelling rules, with labels that are right by construction."""

import random
import re
from collections.abc import Collection, Sequence
from typing import Any

from tracking.corpora.folder import LABELS
from tracking.corpora.written import WrittenTurn
from tracking.dialogue import Dialogue, Scenario, Value
from tracking.values import count_values, place_of, value_at

Terms = dict[str, int]  # The place of each issue's value.
_BOUNDS = {"at least": ("low", 0), "above": ("low", 1), "at most": ("high", 0), "below": ("high", -1)}
_BREAKDOWN_ODDS = (0.05, 0.1, 0.3, 0.6, 0.85, 0.85, 0.85, 0.85)  # After 1 to 8 rejections in a row.


def generate(scenarios: Sequence[Scenario], count: int, seed: int) -> list[Dialogue]:
    chance = random.Random(seed)
    _, *parts = re.split(r"\n\[(.+)\]\n", (LABELS / "phrases.txt").read_text("utf-8"))
    phrases = {k: re.split(r" \| |\n", text.strip()) for k, text in zip(parts[::2], parts[1::2], strict=True)}
    pools = [[s for s in scenarios if any(i.split for i in s.issues) == split] for split in (False, True)]
    drawn = (chance.choice(pools[chance.random() < 0.35] or scenarios) for _ in range(count))
    return [_Drill(scenario, phrases, chance).play(f"drill-{n}") for n, scenario in enumerate(drawn)]


class _Drill:
    def __init__(self, scenario: Scenario, phrases: dict[str, list[str]], chance: random.Random) -> None:
        self.chance, self.pick, self.roles, self.phrases = chance, chance.choice, scenario.roles, phrases
        self.issues = {i.name: i for i in self.some([i for i in scenario.issues if count_values(i) > 1], 4)}
        self.last = {name: count_values(issue) - 1 for name, issue in self.issues.items()}
        self.defaults = {n: [0, 0 if i.options else self.last[n] // 2] for n, i in self.issues.items()}
        self.splits = [name for name, issue in self.issues.items() if issue.split]
        self.wants_more = {n: self.pick([0, 1]) for n, issue in self.issues.items() if issue.min is not None}
        self.turns: list[Any] = []
        self.agreed: Terms = {}
        self.standing: list[Terms] = [{}, {}]  # What each side last put forward.
        self.named: set[tuple[str, int]] = set()
        self.told: list[dict[str, Any]] = []  # What the message being written discloses.

    def play(self, name: str) -> Dialogue:
        outcome = self.go_nowhere(self.pick([0, 1])) if self.odds(0.12) else None
        moves = [self.haggle, self.disclose, self.chat, self.look_back, self.swap_proposals]
        while not outcome and len(self.turns) < 8:
            self.chance.choices(moves, [58, 18, 8, 10, 6])[0](self.pick([0, 1]))
        scenario = Scenario(roles=self.roles, issues=tuple(self.issues.values()))
        return Dialogue(id=name, scenario=scenario, turns=self.turns, outcome=outcome)

    def go_nowhere(self, side: int) -> str:
        [rounds] = self.chance.choices(range(8), [40, 20, 10, 6, 5, 4, 3, 2])
        wordless, asks = self.odds(0.5), [self.form(), self.form()]
        issue = self.pick(list(self.issues))  # The two sides are apart on this one.
        asks[1][issue] = self.pick([p for p in range(self.last[issue] + 1) if p != asks[0][issue]])
        for _ in range(rounds + 1):
            asks[side] |= self.fresh(side, self.some(self.issues, self.pick([0, 0, 1])))
            if wordless or self.odds(0.5):
                self.propose(side, asks[side], rejected=True)
            else:
                self.offer(side, {issue: asks[side][issue]})
                self.say(1 - side, self.phrase(self.pick(["no", "stuck"])), {})
            side = 1 - side if self.odds(0.7) else side
        if self.odds(_BREAKDOWN_ODDS[rounds]):
            return "breakdown"
        self.propose(side, terms := asks[side] | self.fresh(side, [issue]), rejected=False)
        self.say(1 - side, self.phrase("yes"), terms)
        return "deal"

    def swap_proposals(self, side: int) -> None:
        terms = self.form()
        for who in (side, self.pick([side, 1 - side]), 1 - side)[self.pick([0, 1]) :]:
            self.propose(who, terms, rejected=self.odds(0.7))
            terms = terms | self.fresh(1 - who, self.some(self.issues, self.pick([1, 2, 3])))

    def chat(self, side: int) -> None:  # Small talk: its yes or "ok" agrees nothing.
        number = self.pick([*self.values(self.fresh(side, self.wants_more)).values(), 2, 3])
        digits = min(len(str(number)), 3) if isinstance(number, int) and number > 1 and self.odds(0.6) else 0
        self.say(side, self.phrase(f"digits {digits}" if digits else "question", str(number)), {})
        self.say(1 - side, self.phrase("ok" if digits else "answer"), {})

    def look_back(self, side: int) -> None:
        if terms := dict(self.some(self.agreed.items(), 1)):
            kind = self.pick(["withdrawal", "withdrawal", "recap", "keep"])
            self.say(side, self.about(side, kind, terms), {}, undo=terms if kind == "withdrawal" else ())

    def disclose(self, side: int) -> None:
        terms = self.fresh(side, [issue := self.pick(list(self.issues))]) or {issue: 0}
        kind = self.pick(["high", "low", *self.objections(side, terms) * 3])
        form = ": item" if issue in self.splits and self.odds(0.7) else ""
        if kind not in ("above", "below") and self.odds(0.4):
            form = ": that" if kind in ("high", "low") and self.odds(0.5) else ": short"
            self.say(1 - side, self.phrase(f"ask {'issue' if form == ': that' else kind}", issue=issue), {})
        self.say(side, self.about(side, kind + form, terms), {})

    def haggle(self, side: int) -> None:
        names = self.some(sorted(self.issues.keys() - self.agreed) or self.issues, self.pick([1, 1, 1, 2, 3]))
        terms = self.fresh(side, self.splits if self.splits and self.odds(0.45) else names)
        if len(terms) == 1 and (other := self.fresh(side, terms)) not in ({}, terms) and self.odds(0.12):
            self.say(1 - side, self.about(1 - side, "choice", terms, other), {})
        terms = terms and self.offer(side, terms)
        while terms and len(self.turns) < 12:
            terms = self.answer(side := 1 - side, terms)

    def answer(self, side: int, terms: Terms) -> Terms:  # Returns what the answer puts forward.
        first, rest = dict(list(terms.items())[:1]), dict(list(terms.items())[1:])
        extra = self.fresh(side, self.some([n for n in self.issues if n not in terms | self.agreed], 1))
        weights = [32, 22 * bool(rest), 10 * bool(extra), 17, 7 * terms.keys().isdisjoint(self.agreed), 24]
        [move] = self.chance.choices(["yes", "part", "condition", "stall", "retract", "no"], weights)
        if move == "yes":
            words = self.about(side, self.pick(["yes", "yes", "yes", "named yes"]), terms)
            if extra and self.odds(0.25):
                return self.offer(side, extra, words.rstrip(".!") + self.phrase("join"), terms)
            self.say(side, words, terms)
            if self.odds(0.33):
                self.take_back(self.pick([side, side, 1 - side]), terms)
        elif move == "part":
            counter = self.fresh(side, rest) if self.odds(0.6) else {}
            kind = self.pick(["named yes", "issue yes", *["ok yes"] * (len(counter) == len(rest))])
            words = self.about(side, kind, first).rstrip(".!") + self.phrase("but")
            if counter:
                return self.offer(side, counter, words, first)
            self.say(side, f"{words} {self.about(side, 'issue no', rest)}", first)
        elif move == "condition":
            self.say(side, self.about(side, "condition", terms, extra), terms | extra, tied=True)
            kind = self.pick(["yes", "yes", "no"])
            self.say(1 - side, self.phrase(kind), terms | extra if kind == "yes" else {})
        elif move == "stall":
            self.say(side, self.about(side, self.pick(["stall", "aside", "remark", "push"]), first), {})
            if self.odds(0.45):
                self.chat(self.pick([0, 1]))
            if self.odds(0.6):
                self.say(side, self.about(side, self.pick(["late yes", "named yes"]), terms), terms)
        elif move == "retract":
            self.take_back(1 - side, terms)
        else:
            reasons = [] if rest else [k for k in self.objections(side, terms) if not k.startswith("at ")]
            kind = self.pick(["no", "push", *reasons, *(f"{k}: that" for k in reasons)])
            words = self.about(side, kind, terms).rstrip(".!")
            if self.odds(0.7) and (counter := self.fresh(side, terms)):
                return self.offer(side, counter, "" if kind == "no" and self.odds(0.6) else f"{words},")
            self.say(side, words, {})
        return {}

    def take_back(self, side: int, terms: Terms) -> None:  # The terms are the latest, so need no naming.
        kind = self.pick(["undo", "undo", "withdrawal", "no undo"])
        terms = {"undo": terms, "withdrawal": dict(self.some(terms.items(), 1))}.get(kind, {})
        words, instead = self.about(side, kind, terms), self.fresh(side, terms) if self.odds(0.3) else {}
        words = f"{words.rstrip('.')}, {self.about(side, 'instead', instead)}" if instead else words
        self.say(side, words, instead, undo=terms)
        if terms and self.odds(0.5):
            self.say(1 - side, self.phrase("ok yes" if instead else "ok"), instead)

    def offer(self, side: int, terms: Terms, opening: str = "", accepted: Terms | None = None) -> Terms:
        """The message may begin with an opening, which assents to the `accepted` terms."""
        if terms.keys() <= set(self.splits) and len(terms) in (1, len(self.splits)):
            words = self.phrase("split", self.divide(side, terms))
        elif len(terms) == 1 and terms.keys() <= self.wants_more.keys() and self.odds(0.25):
            words = self.about(side, self.objections(side, terms)[0] + ": offer", terms)
        else:
            words = self.about(side, self.pick(["offer", "offer", "offer", "wants"]), terms)
        self.say(side, f"{opening} {words}".strip(), (accepted or {}) | terms)
        return terms

    def divide(self, side: int, terms: Terms) -> str:  # The terms are one split, or all of them.
        who, verb, other_verb = self.pick([(side, "take", "give")] * 2 + [(1 - side, "give", "take")])
        own = [self.share(who, n, p) for n, p in terms.items() if p != who * self.last[n] or len(terms) == 1]
        left = [self.share(1 - who, n, p) for n, p in terms.items() if p != (1 - who) * self.last[n]]
        words = self.phrase(verb if own else other_verb, self.pick([" and ", ", ", " + "]).join(own or left))
        if not own or not left or ((len(terms) == 1 or (len(own) > 1 and who == side)) and self.odds(0.45)):
            return words
        rest = self.phrase("rest" if len(terms) == len(self.splits) else "rest of", issue=next(iter(terms)))
        rest = self.phrase(other_verb, self.pick([rest, " and ".join(left)]))
        return words + self.pick([", ", " and ", ". ", " "]) + rest

    def share(self, side: int, issue: str, place: int) -> str:
        total, share = self.last[issue], self.last[issue] - place if side else place
        kinds = {total - 1: "all but one", 1: "one", total / 2: "half", 0: "none"}
        kinds[total] = {1: "only one", 2: self.pick(["both", "all"])}.get(total, "all")
        number = self.phrases["numbers"][share] if share <= 10 and self.odds(0.25) else str(share)
        item = re.sub(r"(?<=[^seu])s$", "", issue) if share == 1 else issue
        return self.phrase(kinds.get(share, "some") if self.odds(0.7) else "some", number, issue, item)

    def objections(self, side: int, terms: Terms) -> list[str]:  # An inclusive bound comes first.
        [(issue, place)] = terms.items()
        if issue not in self.wants_more:
            return [] if issue in self.splits else ["refuses"]
        kinds = ["at least", "above"] if self.wants_more[issue] == side else ["at most", "below"]
        return [kind for kind in kinds if 0 <= place + _BOUNDS[kind][1] <= self.last[issue]]

    def fresh(self, side: int, names: Collection[str]) -> Terms:
        """Values that match no agreement or offer. A number is better for the side than the partner's."""
        terms: Terms = {}
        for name in names:
            places: Sequence[int] = range(self.last[name] + 1)
            if name in self.wants_more and (theirs := self.standing[1 - side].get(name)) is not None:
                places = places[theirs:] if self.wants_more[name] == side else places[: theirs + 1]
            elif name in self.splits and self.odds(0.35):
                places = [0, 1, places[-1] // 2, places[-2], places[-1]]
            taken = [held.get(name) for held in (self.agreed, *self.standing)]
            terms.update((name, place) for place in self.some(places, 4) if place not in taken)
        return terms

    def form(self) -> Terms:
        return {n: self.pick(self.defaults[n] + self.some(range(p + 1), 2)) for n, p in self.last.items()}

    def about(self, side: int, kind: str, terms: Terms, other: Terms | None = None) -> str:
        """A phrase about the terms. What it discloses is kept for the message."""
        stance = kind.partition(":")[0]
        for name, place in terms.items():
            if stance in ("high", "low"):
                self.told.append({"issue": name, "kind": "priority", "level": stance})
            elif stance in _BOUNDS:
                end = {_BOUNDS[stance][0]: value_at(self.issues[name], place + _BOUNDS[stance][1])}
                self.told.append({"issue": name, "kind": "range", "low": None, "high": None, **end})
            elif stance in ("wants", "refuses") and name not in self.splits:
                self.told.append({"issue": name, "kind": stance, "value": self.values(terms)[name]})
        link = self.pick([" and ", ", ", " with "])
        value, second = (link.join(self.name(side, *t) for t in ts.items()) for ts in (terms, other or {}))
        return self.phrase(kind, value, " and ".join(terms), second)

    def name(self, side: int, name: str, place: int) -> str:  # A value is bare only if it fits one issue.
        if name in self.splits:
            who, words = self.pick([(side, " for me"), (1 - side, " for you")])
            return self.share(who, name, place) + words
        value, issue = value_at(self.issues[name], place), self.issues[name]
        fits = sum(place_of(other, value) is not None for other in self.issues.values())
        fits += any(value in range(self.last[split] + 1) for split in self.splits) or value in ("Yes", "No")
        forms = ["{1} for {0}", "{0} {1}", "{1} {0}", *["{1}", "{1}", "{1} {2}"] * 2 * (fits == 1)]
        if isinstance(value, int) and value >= 1000 and "year" not in name.lower():
            value = self.pick([value, f"{value:,}", f"{value / 1000:g}k" if value % 500 == 0 else value])
        return self.pick(forms).format(self.pick([name, *issue.aliases]), value, issue.unit or "").strip()

    def phrase(self, kind: str, value: str = "", issue: str = "", other: str = "") -> str:
        """Only the pattern is roughened, so names and numbers stay whole."""
        text = self.pick(self.phrases[kind])
        text = re.sub(r"'|(?<=\w)[.!]$|(?<=\w),", "", text) if self.odds(0.4) else text
        text = re.sub(r"(?<![{\w])(\w\w)(\w)(\w)\B", r"\1\3\2", text, count=1) if self.odds(0.04) else text
        return text.format(value, issue=issue.lower(), other=other.lower())

    def say(self, side: int, text: str, terms: Terms, undo: Collection[str] = (), tied: bool = False) -> None:
        """A term is agreed if it is the partner's standing offer, unless it is `tied` to a condition."""
        held = (self.agreed, *self.standing)
        self.agreed, *self.standing = ({n: p for n, p in ts.items() if n not in undo} for ts in held)
        self.named |= terms.items()
        self.agreed |= {n: p for n, p in terms.items() if self.standing[1 - side].get(n) == p and not tied}
        self.standing[side] |= terms
        offers = self.values({n: p for n, p in terms.items() if self.agreed.get(n) != p})
        self.add(side, text=text.lower() if self.odds(0.6) else text, offers=offers, withdrawn=list(undo))

    def propose(self, side: int, terms: Terms, rejected: bool) -> None:
        unchosen = {(n, p) for n, p in terms.items() - self.named if p in self.defaults[n]}
        shared = terms.items() & self.standing[1 - side].items()
        self.agreed.update(sorted(shared - unchosen if any(turn.reject for turn in self.turns) else shared))
        self.standing[side] |= terms
        self.add(side, proposal=self.values(terms), offers={})
        if rejected:
            self.add(1 - side, reject=True, offers={})

    def add(self, side: int, **fields: Any) -> None:
        agreed, told, self.told = self.values(self.agreed), self.told, []
        self.turns.append(WrittenTurn(speaker=self.roles[side], agreed=agreed, disclosures=told, **fields))

    def values(self, terms: Terms) -> dict[str, Value]:
        return {name: value_at(self.issues[name], place, self.roles) for name, place in terms.items()}

    def some(self, items: Collection[Any], count: int) -> list[Any]:
        return self.chance.sample(list(items), min(count, len(items)))

    def odds(self, share: float) -> bool:
        return self.chance.random() < share
