"""Turns in, agreement states out."""

from collections.abc import Iterable, Iterator, Mapping

from tracking.agreement.board import Board
from tracking.agreement.clauses import split_sentences
from tracking.agreement.moves import Move, read_move
from tracking.dialogue import Scenario, Turn, Value
from tracking.mentions.finder import find_mentions
from tracking.mentions.tokens import tokenize
from tracking.mentions.vocabulary import Vocabulary, vocabulary_of
from tracking.values import place_of, value_at


def read_agreement(scenario: Scenario, turns: Iterable[Turn], board: Board) -> Iterator[dict[str, Value]]:
    """Plays each turn on the board, and yields what is agreed after it."""
    vocabulary, issues = vocabulary_of(scenario), scenario.issues
    for turn in turns:
        if turn.text is not None:
            move = _message(vocabulary, turn.text, board)
        elif turn.proposal is not None:
            move = _proposal(scenario, turn.proposal, board)
        else:
            move = Move(refusal=True, formal=True)
        board.play(scenario.roles.index(turn.speaker), move)
        yield {issues[n].name: value_at(issues[n], place) for n, place in sorted(board.agreed.items())}


def _message(vocabulary: Vocabulary, text: str, board: Board) -> Move:
    tokens = tokenize(text)
    mentions = find_mentions(vocabulary, tokens, board.topic)
    move = read_move(split_sentences(tokens, mentions), vocabulary.nones)
    if mentions:
        named = {mention.issue: mention.place for mention in mentions if mention.place is not None}
        board.topic = {mention.issue: board.topic.get(mention.issue) for mention in mentions} | named
    return move


def _proposal(scenario: Scenario, terms: Mapping[str, Value | None], board: Board) -> Move:
    named = [(number, issue) for number, issue in enumerate(scenario.issues) if issue.name in terms]
    board.topic = {number: place_of(issue, terms[issue.name]) for number, issue in named}
    return Move(offers=dict(board.topic), formal=True)
