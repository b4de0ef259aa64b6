"""A study's design, each person's way through it, its games and its pay."""

from .design import AIDS, DEMO, Arm, Completion, Question, Round, Study, lock_study
from .enrolment import Answer, Enrolment, Identity
from .games import ImportedGame, StudyGame
from .pay import LedgerEntry, PayBatch, PayLine, Restore

__all__ = [
    "AIDS",
    "DEMO",
    "Answer",
    "Arm",
    "Completion",
    "Enrolment",
    "Identity",
    "ImportedGame",
    "LedgerEntry",
    "PayBatch",
    "PayLine",
    "Question",
    "Restore",
    "Round",
    "Study",
    "StudyGame",
    "lock_study",
]
