"""Sums for the dashboard. They hold no text, and outlive the conversations and users that they count.

No table here has a foreign key, so that writing to it waits for no lock.
"""

from typing import Any

from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.accounts import User

WEIGHTS = ("conversations", "tokens", "cost_nanos", "timed_calls", "failed_answers", "ratings")
"""What agents, models and users are ranked by."""


class Counters(models.Model):
    conversations = models.BigIntegerField(db_default=0)
    answers = models.BigIntegerField(db_default=0)
    failed_answers = models.BigIntegerField(db_default=0)
    calls = models.BigIntegerField(db_default=0)
    failed_calls = models.BigIntegerField(db_default=0)
    timed_calls = models.BigIntegerField(db_default=0)
    input_tokens = models.BigIntegerField(db_default=0)
    output_tokens = models.BigIntegerField(db_default=0)
    cost_nanos = models.BigIntegerField(db_default=0)
    good_ratings = models.BigIntegerField(db_default=0)
    bad_ratings = models.BigIntegerField(db_default=0)

    class Meta:
        abstract = True


class FigureChange(Counters):
    """What is still to be added to the sums. Migration 0004 has the triggers that write it."""

    tenant_id = models.BigIntegerField()
    day = models.DateField()
    agent_name = models.CharField(max_length=limits.NAME_CHARS)
    model_name = models.CharField(max_length=limits.NAME_CHARS)
    user_id = models.BigIntegerField(null=True)
    first_token_ms = models.PositiveIntegerField(null=True)

    def __str__(self) -> str:
        return f"Change {self.pk}"


class DailyFigure(Counters):
    """The sums of a tenant, or of one of its agents, models or users, over a day or a block of days."""

    ALL_TENANTS = 0
    ERASED = "erased"
    GUESTS = "guests"

    class By(models.TextChoices):
        TOTAL = "total"
        AGENT = "agent"
        MODEL = "model"
        USER = "user"

    dimension = models.CharField(max_length=5, choices=By)
    span = models.PositiveSmallIntegerField(help_text="So many days, from `day` on.")
    day = models.DateField()
    tenant_id = models.BigIntegerField()
    name = models.CharField(max_length=limits.NAME_CHARS, help_text="For a user: their ID, or a constant.")
    waits = models.TextField(help_text="As JSON: how many first tokens fell into each band of time.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dimension", "span", "day", "tenant_id", "name"], name="one_figure_per_block"
            )
        ]
        indexes = [models.Index(fields=["name", "dimension", "span", "day"], name="figures_of_name")]

    def __str__(self) -> str:
        return f"Figures of {self.day}"


class Standing(models.Model):
    """A user's sums over the latest days, in indexes by which the largest are found at once."""

    days = models.PositiveSmallIntegerField()
    tenant_id = models.BigIntegerField()
    name = models.CharField(max_length=limits.NAME_CHARS)
    lapses_on = models.DateField(db_index=True, help_text="By then a day of theirs may have left the period.")
    conversations = models.BigIntegerField()
    tokens = models.BigIntegerField()
    cost_nanos = models.BigIntegerField()
    timed_calls = models.BigIntegerField()
    failed_answers = models.BigIntegerField()
    ratings = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "days", "tenant_id"], name="one_standing")]
        indexes = [
            models.Index(fields=["tenant_id", "days", weight], name=f"standings_by_{weight}")
            for weight in WEIGHTS
        ]

    def __str__(self) -> str:
        return f"Standing over {self.days} days"


@receiver(post_delete, sender=User)
def _note_erasure(instance: User, **_: Any) -> None:
    """Whoever adds up a change of a user who is gone also moves their sums to `ERASED`."""
    FigureChange.objects.create(tenant_id=instance.tenant_id, user_id=instance.pk, day=timezone.now().date())
