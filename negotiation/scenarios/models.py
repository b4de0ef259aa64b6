"""A scenario as the admin edits it. A game takes a copy, by `to_rules`, and never looks here again."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models, transaction

from negotiation.rules import scenario as rules

_LIMITS, _PAY = rules.Limits(), rules.Pay()
_DAY = 24 * 60 * 60


def _between(low: int, high: int) -> list[Any]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Scenario(models.Model):
    name = models.CharField(max_length=80, unique=True)
    story = models.TextField(blank=True, help_text="Both players read this before the game.")

    first_role = models.CharField("name", max_length=80, help_text="For example: landlord.")
    first_brief = models.TextField("private brief", blank=True)
    first_no_deal_score = models.FloatField("score with no deal", default=0, validators=_between(0, 100))
    second_role = models.CharField("name", max_length=80, help_text="For example: tenant.")
    second_brief = models.TextField("private brief", blank=True)
    second_no_deal_score = models.FloatField("score with no deal", default=0, validators=_between(0, 100))

    messages_before_proposal = models.PositiveIntegerField(
        default=_LIMITS.messages_before_proposal,
        validators=_between(0, 1000),
        help_text="Counting both players' messages.",
    )
    proposals_per_player = models.PositiveIntegerField(
        default=_LIMITS.proposals_per_player, validators=_between(1, 1000)
    )
    game_seconds = models.PositiveIntegerField(
        "longest game, in seconds", default=_LIMITS.game_seconds, validators=_between(1, _DAY)
    )
    absence_seconds = models.PositiveIntegerField(
        "longest absence, in seconds",
        default=_LIMITS.absence_seconds,
        validators=_between(1, _DAY),
        help_text="A player who is away, or owes an answer, for this long has abandoned the game.",
    )

    currency = models.CharField("currency sign", max_length=8, default=_PAY.currency)
    base_pay = models.DecimalField(
        max_digits=8, decimal_places=2, default=_PAY.base, validators=[MinValueValidator(0)]
    )
    bonus_threshold = models.PositiveIntegerField(
        default=_PAY.threshold, validators=_between(0, 100), help_text="Points above this earn a bonus."
    )
    bonus_per_point = models.DecimalField(
        max_digits=8, decimal_places=4, default=_PAY.per_point, validators=[MinValueValidator(0)]
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.first_role and self.first_role.casefold() == self.second_role.casefold():
            raise ValidationError({"second_role": "The two roles need different names."})

    def to_rules(self) -> rules.Scenario:
        roles = (self.first_role, self.second_role)
        return rules.Scenario(
            name=self.name,
            story=self.story,
            roles=(
                rules.Role(name=roles[0], brief=self.first_brief, no_deal_score=self.first_no_deal_score),
                rules.Role(name=roles[1], brief=self.second_brief, no_deal_score=self.second_no_deal_score),
            ),
            issues=issues_to_rules(self.issues.all(), roles),
            limits=rules.Limits(**{name: getattr(self, name) for name in rules.Limits.model_fields}),
            pay=rules.Pay(
                currency=self.currency,
                base=self.base_pay,
                threshold=self.bonus_threshold,
                per_point=Decimal(f"{self.bonus_per_point.normalize():f}"),
            ),
        )


class Issue(models.Model):
    class Kind(models.TextChoices):
        OPTIONS = "options", "A choice of options"
        NUMBER = "number", "A number"

    class Side(models.IntegerChoices):
        FIRST = 0, "The first role"
        SECOND = 1, "The second role"

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="issues")
    name = models.CharField(max_length=80)
    aliases = models.CharField(
        max_length=500, blank=True, help_text="Other words that players use for it, with commas between."
    )
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.OPTIONS)

    options = models.TextField(
        blank=True, help_text="One a line. Aliases follow an equals sign: Sydney = Australia, down under"
    )
    depends_on = models.CharField(
        max_length=80,
        blank=True,
        help_text="The name of another issue with options, if its value changes what these are worth.",
    )

    min = models.FloatField("lowest", null=True, blank=True, validators=_between(-(10**12), 10**12))
    max = models.FloatField("highest", null=True, blank=True, validators=_between(-(10**12), 10**12))
    step = models.FloatField(default=1, null=True, blank=True, validators=[MaxValueValidator(10**12)])
    unit = models.CharField(max_length=80, blank=True, help_text="For example: dollars an hour.")
    wants_more = models.SmallIntegerField(
        "who wants more", choices=Side, null=True, blank=True, help_text="The other role wants less."
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def to_rules(self, roles: tuple[str, str]) -> rules.Issue:
        """Raises pydantic's ValidationError where the issue makes no sense."""
        fields: dict[str, Any] = {"name": self.name, "aliases": _split_aliases(self.aliases)}
        if self.kind == self.Kind.NUMBER:
            fields |= {"min": self.min, "max": self.max, "step": self.step, "unit": self.unit}
            return rules.NumberIssue(**fields, wants_more=roles[self.wants_more or 0])
        fields["options"] = [_read_option(line) for line in self.options.splitlines() if line.strip()]
        return rules.OptionIssue(**fields, depends_on=self.depends_on or None)


def issues_to_rules(issues: Iterable[Issue], roles: tuple[str, str]) -> tuple[rules.Issue, ...]:
    """As `Issue.to_rules`, with each dependency spelt as its issue is, whatever case it was typed in."""
    converted = [issue.to_rules(roles) for issue in issues]
    names = {issue.name.casefold(): issue.name for issue in converted}
    return tuple(
        issue.model_copy(update={"depends_on": names.get(issue.depends_on.casefold(), issue.depends_on)})
        if isinstance(issue, rules.OptionIssue) and issue.depends_on
        else issue
        for issue in converted
    )


def _read_option(line: str) -> dict[str, Any]:
    name, *aliases = re.split("(?<![<>!])=", line, maxsplit=1)  # "Up to <= 5" is all name.
    return {"name": name.strip(), "aliases": _split_aliases("".join(aliases))}


def _split_aliases(text: str) -> list[str]:
    return [alias.strip() for alias in re.split("[,;]", text) if alias.strip()]


@transaction.atomic
def store_scenario(scenario: rules.Scenario) -> Scenario:
    first, second = scenario.roles
    stored = Scenario.objects.create(
        name=scenario.name,
        story=scenario.story,
        first_role=first.name,
        first_brief=first.brief,
        first_no_deal_score=first.no_deal_score,
        second_role=second.name,
        second_brief=second.brief,
        second_no_deal_score=second.no_deal_score,
        **scenario.limits.model_dump(),
        currency=scenario.pay.currency,
        base_pay=scenario.pay.base,
        bonus_threshold=scenario.pay.threshold,
        bonus_per_point=scenario.pay.per_point,
    )
    for issue in scenario.issues:
        row = Issue(scenario=stored, name=issue.name, aliases=", ".join(issue.aliases))
        if isinstance(issue, rules.NumberIssue):
            row.kind, row.wants_more = Issue.Kind.NUMBER, scenario.role_names.index(issue.wants_more)
            row.min, row.max, row.step, row.unit = issue.min, issue.max, issue.step, issue.unit
        else:
            row.depends_on = issue.depends_on or ""
            row.options = "\n".join(
                f"{option.name} = {', '.join(option.aliases)}" if option.aliases else option.name
                for option in issue.options
            )
        row.save()
    if stored.to_rules() != scenario:
        raise ValueError("An option's name can't hold “=”, and an alias can't hold “,” or “;”.")
    return stored
