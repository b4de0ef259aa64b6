from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

from negotiation.play.models import Game, Participant
from negotiation.scenarios.models import Scenario

DEMO = "demo"


class Study(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        CLOSED = "closed"

    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=80)
    scenario = models.ForeignKey(Scenario, models.PROTECT, help_text="Running and ended games keep theirs.")
    state = models.CharField(
        max_length=10, choices=State, default=State.CLOSED, help_text="Closing lets running games finish."
    )
    lobby_seconds = models.PositiveIntegerField(
        "longest wait, in seconds", default=300, validators=[MinValueValidator(1), MaxValueValidator(86400)]
    )

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN


class Enrolment(models.Model):
    """A participant's way through a study."""

    class Stage(models.TextChoices):
        JOINED = "joined"
        WAITING = "waiting"
        SEATED = "seated"
        NO_PARTNER = "no_partner"
        STUDY_CLOSED = "study_closed"

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True)
    study = models.ForeignKey(Study, models.PROTECT, related_name="enrolments")
    wants_bot = models.BooleanField(default=False)
    stage = models.CharField(max_length=16, choices=Stage, default=Stage.JOINED)
    waiting_since = models.DateTimeField(null=True, help_text="Moved on by any outage during the wait.")
    waited_until = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["study", "waiting_since"], condition=Q(stage="waiting"), name="the_lobby")
        ]

    def __str__(self) -> str:
        return f"{self.participant} in {self.study}"


class ImportedGame(models.Model):
    game = models.OneToOneField(Game, models.CASCADE, primary_key=True, related_name="imported")
    # Text, because Postgres would reorder the keys of JSON and respell its numbers.
    source = models.TextField(help_text="The game as its file had it, which is what is exported.")
    bot = models.BooleanField(help_text="It was exported from a game against the bot.")

    def __str__(self) -> str:
        return str(self.game)
