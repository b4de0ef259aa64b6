"""Works out what each person is owed, and writes it down."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from statistics import median

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.utils import timezone

from negotiation.rules import scoring
from negotiation.rules.formatting import money
from negotiation.rules.moves import Refusal
from negotiation.rules.scoring import Pay

from . import factors
from .models import Enrolment, LedgerEntry, Study, lock_study

Ending, Reason = Enrolment.Ending, LedgerEntry.Reason


def cents(amount: Decimal | int) -> Decimal:
    return Decimal(amount).quantize(Decimal("0.01"), ROUND_HALF_UP)


def waited_in_vain(study: Study, waited: timedelta) -> bool:
    """Whether a wait that led to no game was long enough to stand for one: half of the longest wait."""
    return waited.total_seconds() >= study.lobby_seconds / 2


def earnings(
    study: Study, pay: Pay, ending: str, waited: timedelta, score: float = 0, prepared: bool = False
) -> dict[str, Decimal]:
    """What an ending earns, by reason, without zeros. The wait counts in whole seconds, up to its limit.

    `prepared` says that the person had worked through the steps, which is made up for if the study closes.
    """
    no_partner = ending == Ending.NO_PARTNER or (
        ending == Ending.STUDY_CLOSED and waited_in_vain(study, waited)
    )
    seconds = min(int(waited.total_seconds()), study.lobby_seconds)
    owed: dict[str, Decimal] = {}
    if ending == Ending.FINISHED:
        owed = {Reason.BASE: cents(pay.base), Reason.BONUS: scoring.pay(pay, score) - cents(pay.base)}
    elif ending in (Ending.PARTNER_LEFT, Ending.STOPPED):
        owed = {Reason.BASE: cents(pay.base), Reason.COMPENSATION: study.compensation}
    elif no_partner and study.base_pay_without_partner:
        owed = {Reason.BASE: cents(pay.base)}
    elif ending == Ending.STUDY_CLOSED and prepared:
        owed = {Reason.COMPENSATION: min(study.compensation, cents(pay.base))}
    owed[Reason.WAITING] = cents(study.waiting_pay * seconds / 60)
    return {reason: amount for reason, amount in owed.items() if amount}


def score_bounds(study: Study) -> tuple[float, float]:
    """The least and the most that anyone can score, with or without a deal."""
    rules = study.rules
    scores = [score for role in rules.roles for score in (*rules.score_bounds(role.name), role.no_deal_score)]
    return min(scores), max(scores)


def most_for_one(study: Study) -> Decimal:
    """The most that one person can earn, in any arm."""
    return max(map(_most_in_arm, factors.variants(study)))


def _most_in_arm(study: Study) -> Decimal:
    pay, wait, best = study.rules.pay, timedelta(seconds=study.lobby_seconds), score_bounds(study)[1]
    return max(cents(sum(earnings(study, pay, ending, wait, best).values())) for ending in Ending)


def write(enrolment: Enrolment, pay: Pay, score: float = 0, prepared: bool = False) -> Decimal:
    """Write what an enrolment's ending earns, in the transaction that sets it. Returns the sum."""
    study = enrolment.study
    owed = earnings(study, pay, enrolment.ending, enrolment.waited, score, prepared)
    LedgerEntry.objects.bulk_create(
        LedgerEntry(
            enrolment=enrolment,
            reason=reason,
            amount=amount,
            currency=pay.currency,
            paid_by_platform=study.on_prolific and reason == Reason.BASE,
            time=timezone.now(),
        )
        for reason, amount in owed.items()
    )
    return cents(sum(owed.values()))


def total(entries: QuerySet[LedgerEntry]) -> Decimal:
    # SQLite adds in floating point, whose error stays far below half a cent.
    return cents(entries.aggregate(sum=Sum("amount"))["sum"] or 0)


def real_entries(study: Study) -> QuerySet[LedgerEntry]:
    return LedgerEntry.objects.filter(enrolment__study=study, enrolment__simulated=False)


def committed(study: Study) -> Decimal:
    """What the spending cap counts: all that real people are owed, and the most that they could yet earn."""
    # Counted first, so that one whose game ends between the two queries counts twice, rather than not at all.
    unsettled = study.enrolments.filter(simulated=False, wants_bot=False, ending="").count()
    return unsettled * most_for_one(study) + total(real_entries(study)) + overpaid(study)


def overpaid(study: Study) -> Decimal:
    """What people were paid and then lost by a correction. It is spent, and offsets nobody else's pay."""
    unpaid = real_entries(study).filter(paid_by_platform=False, batch__paid_at=None).order_by()
    corrected = unpaid.filter(enrolment__in=unpaid.filter(amount__lt=0).values("enrolment"))
    sums = corrected.values("enrolment").annotate(sum=Sum("amount")).values_list("sum", flat=True)
    return cents(-sum(min(own, Decimal(0)) for own in sums))


def check_correction(enrolment: Enrolment, amount: Decimal, note: str) -> None:
    """Raise a Refusal if it is a repeat, passes the cap or leaves less than nothing. Needs a transaction."""
    study = lock_study(enrolment.study_id)
    if not amount or amount != cents(amount):
        raise Refusal("bad_amount", "Give an amount other than 0, with at most two decimals.")
    if enrolment.ledger.filter(reason=Reason.CORRECTION, amount=amount, note=note).exists():
        raise Refusal("repeated", "This correction is in the ledger already. A second needs another reason.")
    if (ours := total(enrolment.ledger.filter(paid_by_platform=False))) + amount < 0:
        most = money(ours, study.currency_sign)
        raise Refusal("below_nothing", f"At most {most} can be taken from this participant.")
    capped = amount > 0 and not enrolment.simulated
    if capped and study.max_spend is not None and committed(study) + amount > study.max_spend:
        raise Refusal("over_the_cap", "This would pass the study's spending cap. Raise the cap first.")


@transaction.atomic
def correct(enrolment: Enrolment, amount: Decimal, note: str, author: User | None) -> LedgerEntry:
    """Add a row, which may take away, or raise a Refusal."""
    check_correction(enrolment, amount, note)
    return enrolment.ledger.create(
        reason=Reason.CORRECTION,
        amount=amount,
        currency=enrolment.study.currency_sign,
        note=note,
        author=author,
        time=timezone.now(),
    )


@dataclass(frozen=True)
class HourlyRate:
    people: int
    median: Decimal
    lowest: Decimal


def hourly_rate(study: Study, simulated: bool = False) -> HourlyRate | None:
    """Each person's whole pay over their `time_taken`, of those who played or waited to the end."""
    endings = [Ending.FINISHED, Ending.PARTNER_LEFT, Ending.STOPPED, Ending.NO_PARTNER]
    people = study.enrolments.filter(simulated=simulated, wants_bot=False, ending__in=endings)
    times = people.annotate(earned=Sum("ledger__amount")).select_related("participant")
    rates = [
        (person.earned or 0) * 3600 / Decimal(taken.total_seconds())
        for person in times
        if (taken := person.time_taken)
    ]
    return HourlyRate(len(rates), cents(median(rates)), cents(min(rates))) if rates else None
