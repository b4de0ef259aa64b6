"""The measures of one game. The analysis table and the results page both read them from here."""

from collections.abc import Iterator
from decimal import Decimal

from negotiation.assist.health import aid_failed
from negotiation.assist.models import WarningRecord
from negotiation.play.models import TURN_KINDS
from negotiation.rules.deal_space import DealSpace
from negotiation.rules.issues import plain_number
from negotiation.rules.moves import Outcome
from negotiation.rules.preferences import LimitPreference
from negotiation.rules.scoring import without_noise

from .records import Player, Record
from .selection import Row
from .table import table


def measures(game: Record) -> Row:
    first, second = game.players.values()
    scores = None if first.score is None or second.score is None else (first.score, second.score)
    deal = scores if game.outcome == Outcome.DEAL else None
    space = DealSpace(game.rules, {role: player.preferences for role, player in game.players.items()})
    distance = space.distance_from_frontier(deal) if deal else None
    kinds = [event.kind for event in game.events]
    turns, readings = sum(kind in TURN_KINDS for kind in kinds), [r for r in game.readings if not r.unread]
    seen = {(one.role, one.since) for one in game.warnings if one.action == WarningRecord.Action.SHOWN}
    shown = [sum(whose == role for whose, _ in seen) for role in game.players]
    unknown = game.erased or game.source is not None
    unaided = [_turns_without_aids(game, player) for player in game.players.values()]
    both = {
        f"{n} {name}": own for n, one in enumerate((first, second)) for name, own in one.preferences.items()
    }
    return {
        **{
            name: getattr(game, name)
            for name in ("study", "arm", "block", "bot", "erased", "outcome", "ending")
        },
        "first_role": first.role,
        "second_role": second.role,
        "first_score": first.score,
        "second_score": second.score,
        "joint_score": without_noise(sum(scores), both) if scores else None,
        "best_joint_score": space.best_joint_score,
        "first_nash_score": space.nash.scores[0] if space.nash else None,
        "second_nash_score": space.nash.scores[1] if space.nash else None,
        "distance_from_frontier": distance,
        "distance_from_nash": space.distance_from_nash(deal) if deal else None,
        "pareto_optimal": distance == 0 if deal else None,
        "possible_deals": space.deal_count,
        "frontier_deals": len(space.frontier),
        "frontier_exact": space.frontier.exact,
        "turns": turns,
        "messages": kinds.count("say"),
        "proposals": kinds.count("propose"),
        "notices": len(game.notices),
        "duration_seconds": round((game.ended_at - game.started_at).total_seconds(), 3),
        "turns_read": len(readings),
        "model": " ".join(game.models) or None,
        "model_warned": any(reading.warn for reading in readings) if len(readings) == turns else None,
        "warnings_shown": None if unknown else sum(shown),
        "first_warnings_shown": None if unknown else shown[0],
        "second_warnings_shown": None if unknown else shown[1],
        "first_turns_without_aids": None if unknown else unaided[0],
        "second_turns_without_aids": None if unknown else unaided[1],
        "aids_failed": None if unknown else any(unaided),
        "scenario": game.rules.name,
        "unit": game.rules.unit,
        **_against_yardstick(game, "first", first),
        **_against_yardstick(game, "second", second),
        **_zone_of_agreement(first, second),
    }


def _against_yardstick(game: Record, side: str, player: Player) -> Row:
    yardstick, limits = game.rules.yardstick(player.role, player.preferences), [*_limits(player).values()]
    return {
        f"{side}_share_of_range": None if player.score is None else yardstick.share_of_range(player.score),
        f"{side}_worst_score": yardstick.worst,
        f"{side}_best_score": yardstick.best,
        f"{side}_no_deal_score": yardstick.no_deal,
        f"{side}_reservation_price": limits[0].limit if len(limits) == 1 else None,
    }


def _limits(player: Player) -> dict[str, LimitPreference]:
    return {name: own for name, own in player.preferences.items() if isinstance(own, LimitPreference)}


def _zone_of_agreement(first: Player, second: Player) -> Row:
    ones, others = _limits(first), _limits(second)
    if len(ones) != 1 or ones.keys() != others.keys():
        return dict.fromkeys(("zone_low", "zone_high", "zone_width"))
    low, high = (own.limit for own in sorted([*ones.values(), *others.values()], key=lambda own: -own.rises))
    return {
        "zone_low": low if low <= high else None,
        "zone_high": high if low <= high else None,
        "zone_width": plain_number(Decimal(str(high)) - Decimal(str(low))),
    }


def _turns_without_aids(game: Record, player: Player) -> int:
    if player.participant is None or not player.aids:
        return 0
    read = {reading.seq: reading for reading in game.readings}
    turns = (event for event in game.events if event.kind in TURN_KINDS)
    return sum(aid_failed(player.aids, turn.time, read.get(turn.seq)) for turn in turns)


@table(
    "A row a game, for comparing arms. Scores and distances are on the scenario's own scale, in its `unit`. "
    "To compare across scenarios, use the shares of the range.",
    study=("text", "The study's name in its link. Empty for an imported game."),
    arm=("text", "Empty in a study without arms, and against the bot."),
    block=("integer", "The block of the random assignment, from 1."),
    bot=("boolean", "One side was the bot."),
    erased=("boolean", "A player's data was erased on request. The results page leaves the game out."),
    outcome=("text", "`deal`, `breakdown` or `abandoned`. The last takes in games that staff ended."),
    ending=("text", "As in games.csv."),
    first_role=("text", "The scenario's first role."),
    second_role=("text", "The scenario's second role."),
    first_score=(
        "number",
        "With no deal, the role's no-deal score. Empty if an imported deal is incomplete.",
    ),
    second_score=("number", "Likewise."),
    joint_score=("number", "The sum of the two scores."),
    best_joint_score=("number", "The highest joint score of any deal."),
    first_nash_score=(
        "number",
        "At the Nash point: the deal with the largest product of gains over no deal.",
    ),
    second_nash_score=("number", "Both are empty if every deal leaves someone worse off than no deal."),
    distance_from_frontier=("number", "Euclidean, to the nearest Pareto-optimal deal. Empty with no deal."),
    distance_from_nash=("number", "Euclidean. Empty with no deal, or no Nash point."),
    pareto_optimal=("boolean", "No deal is better for one and as good for the other. Empty with no deal."),
    possible_deals=("integer", "How many deals the scenario allows."),
    frontier_deals=("integer", "How many are Pareto optimal. Those with the same two scores count once."),
    frontier_exact=("boolean", "If not, the scenario is so large that the frontier is an estimate."),
    turns=("integer", "Messages, proposals and rejections."),
    messages=("integer", "By both players."),
    proposals=("integer", "By both players."),
    notices=("integer", "How many times staff spoke to the players."),
    duration_seconds=("number", "From pairing to the ending or, if a file lacks those, first turn to last."),
    turns_read=(
        "integer",
        "The turns that have a reading. Fewer than `turns` if tracking was behind, or as readings.csv says.",
    ),
    model=("text", "The version of the reader that gave the aids. If it changed in mid-game, each in turn."),
    model_warned=(
        "boolean",
        "The model raised a warning, shown or not. Empty unless every turn was read.",
    ),
    warnings_shown=("integer", "The sum of the next two. Empty if the game is erased or imported."),
    first_warnings_shown=("integer", "Warnings that the player's page showed. A reworded one counts once."),
    second_warnings_shown=("integer", "Likewise."),
    first_turns_without_aids=(
        "integer",
        "Turns after which an aid of this player's failed: the turn was read over 5 seconds late or not at "
        "all, as when the encoder is missing or the chat is not in English. 0 for a player with no aids.",
    ),
    second_turns_without_aids=("integer", "Likewise. Both are empty if the game is erased or imported."),
    aids_failed=("boolean", "Either of those two is above 0."),
    scenario=("text", "The scenario's name."),
    unit=("text", "What its scores are counted in, such as `points` or `$`."),
    first_share_of_range=(
        "number",
        "The score, from 0 for the player's worst deal to 1 for their best. A no-deal score may lie outside. "
        "Empty if all deals score alike.",
    ),
    first_worst_score=("number", "The score of the player's worst deal, whether or not a range was hidden."),
    first_best_score=("number", "And of their best."),
    first_no_deal_score=("number", "What the player scores with no deal."),
    first_reservation_price=(
        "number",
        "The player's limit in this game. Empty unless they have exactly one: preferences.csv has them all.",
    ),
    second_share_of_range=("number", "As for the first."),
    second_worst_score=("number", "As for the first."),
    second_best_score=("number", "As for the first."),
    second_no_deal_score=("number", "As for the first."),
    second_reservation_price=("number", "As for the first."),
    zone_low=("number", "The lowest price within both reservation prices. Empty if there is none."),
    zone_high=("number", "The highest."),
    zone_width=(
        "number",
        "The buying side's reservation price less the selling side's. Negative if there is no zone of "
        "agreement, and empty unless both have one on the same issue.",
    ),
)
def analysis(game: Record) -> Iterator[Row]:
    yield measures(game)
