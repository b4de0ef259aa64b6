"""The scripted bot's next turn: a pure function of what a player can see, so any process can play it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from negotiation.rules import moves
from negotiation.rules.issues import Terms
from negotiation.rules.moves import Accept, Move, Played, Propose, Reject, Say, Table, WalkAway, replay
from negotiation.rules.preferences import LimitPreference, Preferences
from negotiation.rules.scenario import Scenario
from negotiation.rules.scoring import score
from negotiation.rules.stances import ReadingSummary, Stance, stances

from . import strategy
from .talk import ASSENT, Memory, acknowledge, describe, recall

_PATIENCE = 14
"""The partner's moves that it takes the bot to concede all that it will."""
_MESSAGES_BETWEEN_PROPOSALS = 7
_MOST_ACKNOWLEDGED = 3
_PROPOSED = "Here is a full proposal for you to look at."
_ENTERED = "I have entered our deal for you to confirm."


@dataclass(frozen=True)
class View:
    """What a player knows. Of the roles in `scenario`, the bot reads its own only."""

    scenario: Scenario
    role: str
    preferences: Preferences
    history: Sequence[Played]
    time_used: float
    """The share of the game's time that has passed."""
    reading: ReadingSummary = field(default_factory=ReadingSummary)

    def score(self, terms: Terms) -> float:
        return score(self.scenario.issues, self.preferences, terms)


@dataclass(frozen=True)
class _Aim:
    """What the bot holds out for in this turn, and what it respects of the partner's words."""

    view: View
    target: float
    theirs: Mapping[str, Stance]
    limits: strategy.Limits

    def offer(self, settled: Terms, wished: Terms) -> Terms:
        issues, preferences = self.view.scenario.issues, self.view.preferences
        return strategy.offer(issues, preferences, settled, wished, self.target, self.theirs, self.limits)


def next_turn(view: View) -> list[Move]:
    """One or more legal moves. The rules must leave the bot a move, as they do whenever it owes one."""
    table, limits = replay(view.scenario, view.history), view.scenario.limits
    turn = _turn_with_words(view, table)
    if limits.channel != "proposals" and not limits.take_turns:
        return turn
    silent: list[Move] = [move for move in turn if not isinstance(move, Say)]
    if any(isinstance(move, Propose) for move in silent) or _after(view, table, silent).ending:
        return silent
    if limits.channel == "proposals":
        return silent or [WalkAway()]  # It has nothing to answer, and no proposal that beats no deal.
    return [*silent, *(move for move in turn if isinstance(move, Say))]  # The message ends its turn.


def _after(view: View, table: Table, turn: Sequence[Move]) -> Table:
    for move in turn:
        table = moves.after(view.scenario, table, Played(0, view.role, move))
    return table


def _turn_with_words(view: View, table: Table) -> list[Move]:
    """At most one message, and any answer or proposal that goes with it."""
    scenario, role = view.scenario, view.role
    partner = scenario.partner_of(role)
    reading = _without_misread_ends(view)
    memory = recall(scenario.issues, role, view.history, reading)
    progress = max(
        view.time_used,
        sum(played.role == partner for played in view.history) / _PATIENCE,
        sum(table.proposals_made.values()) / (2 * scenario.limits.most_proposals),
    )
    no_deal = scenario.role(role).no_deal_score
    yardstick = scenario.yardstick(role, view.preferences)
    proposal = table.open_proposals.get(partner)
    if yardstick.best < no_deal:
        refusal = Say(text="Sorry, I am better off with no deal than with any that we could make.")
        return [refusal, Reject(proposal=proposal.seq)] if proposal else [refusal]
    target = strategy.target(progress, yardstick)
    if _best_score(view, memory.settled, {}) < no_deal:
        memory.settled = {}
    theirs = stances(scenario.issues, partner, reading, view.history)
    for terms in (memory.wished, memory.asked):  # The bot's own matching takes any named value for a wish.
        for name in [name for name in terms if not theirs[name].admits(terms[name])]:
            del terms[name]
    least = strategy.target(1, yardstick)
    limits = strategy.affordable_limits(scenario.issues, view.preferences, memory.settled, theirs, least)
    aim = _Aim(view, target, theirs, limits)
    offer = aim.offer(memory.settled, memory.wished)

    if proposal:
        last_chance = not table.proposals_left(scenario, role) and not table.proposals_left(scenario, partner)
        promised = [view.score(own.terms) for own in _own_proposals(view)]
        enough = max(no_deal, min(target, view.score(offer), *promised))
        if view.score(proposal.terms) >= enough or (last_chance and view.score(proposal.terms) > no_deal):
            return [Accept(proposal=proposal.seq)]
        differing = {name: value for name, value in offer.items() if proposal.terms[name] != value}
        words = "Sorry, that is not enough for me."
        words += f" How about {describe(scenario.issues, differing, role)}?" if differing else ""
        answer: list[Move] = [Say(text=words), Reject(proposal=proposal.seq)]  # A rejection may end the game.
        counters = scenario.limits.channel != "chat" and _may_propose(view, table, offer, progress)
        return [*answer, Propose(terms=offer)] if counters else answer
    if scenario.limits.channel == "proposals":
        return [Propose(terms=offer)] if _may_propose(view, table, offer, progress) else []

    granted = _granted(view, memory, aim)
    if not granted and _is_time_to_propose(view, memory) and _may_propose(view, table, offer, progress):
        words = _ENTERED if scenario.limits.channel == "chat" else _PROPOSED
        return [Say(text=" ".join([*_acknowledgements(memory, {}), words])), Propose(terms=offer)]
    return [Say(text=_reply(view, table, memory, granted, aim))]


def _without_misread_ends(view: View) -> ReadingSummary:
    """A buyer doesn't insist on paying at least so much, nor a seller on getting at most so much."""
    kept = []
    for said in view.reading.disclosures:
        own = view.preferences.get(said["issue"])
        if said["kind"] == "range" and said["role"] != view.role and isinstance(own, LimitPreference):
            said = said | {"low": None} if own.rises else said | {"high": None}
            if said.get("low") is None and said.get("high") is None:
                continue
        kept.append(said)
    return replace(view.reading, disclosures=kept)


def _own_proposals(view: View) -> list[Propose]:
    return [p.move for p in view.history if p.role == view.role and isinstance(p.move, Propose)]


def _may_propose(view: View, table: Table, offer: Terms, progress: float) -> bool:
    left = table.proposals_left(view.scenario, view.role)
    earlier = [own.terms for own in _own_proposals(view)]
    partner_left = table.proposals_left(view.scenario, view.scenario.partner_of(view.role))
    if view.score(offer) < view.scenario.role(view.role).no_deal_score:
        return False
    limits = view.scenario.limits
    writes_first = limits.channel != "proposals" and not limits.take_turns
    before = _after(view, table, [Say(text=_PROPOSED)]) if writes_first else table
    if moves.obstacle_to_proposing(view.scenario, before, view.role):
        return False
    if limits.channel == "proposals":
        return True  # It has no other way to go on.
    if partner_left == 0 and view.role not in table.open_proposals:
        return True
    keeps_the_last = left == 1 and bool(earlier) and progress < 0.8
    return offer not in earlier and not keeps_the_last


def _is_time_to_propose(view: View, memory: Memory) -> bool:
    last = max((played.seq for played in view.history if isinstance(played.move, Propose)), default=0)
    talked = sum(played.seq > last and played.role != view.role for played in view.history)
    all_settled = len(memory.settled) == len(view.scenario.issues)
    if view.scenario.limits.channel == "chat":
        return all_settled
    return all_settled or talked >= _MESSAGES_BETWEEN_PROPOSALS or view.time_used > 0.8


def _granted(view: View, memory: Memory, aim: _Aim) -> Terms:
    """What the bot can afford of the partner's requests."""
    granted: Terms = {}
    for name, value in list(memory.asked.items())[:3]:
        fixed = memory.settled | granted
        enough = min(aim.target, _best_score(view, fixed, aim.limits))
        if _best_score(view, fixed | {name: value}, aim.limits) >= enough:
            granted[name] = value
    return granted


def _acknowledgements(memory: Memory, granted: Terms) -> list[str]:
    """An assent says enough of that issue's range."""
    told = [
        said
        for said in memory.told
        if said["kind"] != "wants" and not (said["kind"] == "range" and said["issue"] in granted)
    ]
    return [acknowledge(said) for said in told[-_MOST_ACKNOWLEDGED:]]


def _reply(view: View, table: Table, memory: Memory, granted: Terms, aim: _Aim) -> str:
    issues, preferences = view.scenario.issues, view.preferences
    by_weight = sorted(issues, key=lambda issue: preferences[issue.name].weight)
    spoke = memory.asked or memory.told
    if not spoke and not any(played.role == view.role for played in view.history):
        if len(issues) == 1:
            return f"Hello! I am the practice bot. What do you have in mind for {issues[0].name}?"
        return f"Hello! I am the practice bot. {by_weight[-1].name} matters most to me. What matters to you?"

    settled = memory.settled | granted
    refused = {name: value for name, value in memory.asked.items() if name not in granted}
    sentences = []
    if granted:
        sentences.append(f"{describe(issues, granted, view.role)} {ASSENT}.")
    sentences += _acknowledgements(memory, granted)
    if refused:
        sentences.append(_refusal(view, refused))

    offer = aim.offer(settled, memory.wished)
    unsettled = [issue.name for issue in by_weight if issue.name not in settled]
    raised = [*refused, *(said["issue"] for said in memory.told)]
    topics = [name for name in raised if name in unsettled] or unsettled
    unknown = {i.name for i in issues if i.options} - {*memory.wished, *settled}
    dear = [said["issue"] for said in memory.told if said.get("level") == "high" and said["issue"] in unknown]
    if dear and not refused:
        sentences.append(f"What would you like for {dear[0]}?")
    elif topics and (spoke or view.role not in table.open_proposals):
        topic = min(topics, key=lambda name: memory.times_offered.get(name, 0))
        sentences.append(f"How about {describe(issues, {topic: offer[topic]}, view.role)}?")
    elif view.scenario.limits.channel == "chat":
        step = "confirm" if view.role in table.open_proposals else "enter"
        sentences.append(f"That covers everything, so the next step is to {step} the deal.")
    elif view.role in table.open_proposals:
        sentences.append("My proposal is waiting for your answer.")
    else:
        sentences.append("That covers everything, so the next step is a proposal.")
    return " ".join(sentences)


def _refusal(view: View, refused: Terms) -> str:
    """Of a price it says which way it is wrong. The tracker takes "I can't do 900" for a buyer's ceiling."""
    terms, own = describe(view.scenario.issues, refused, view.role), view.preferences[next(iter(refused))]
    if len(refused) == 1 and isinstance(own, LimitPreference):
        return f"{terms} is too {'low' if own.rises else 'high'} for me."
    return f"I can't do {terms}."


def _best_score(view: View, fixed: Terms, limits: strategy.Limits) -> float:
    return view.score(strategy.best_terms(view.scenario.issues, view.preferences, fixed, limits))
