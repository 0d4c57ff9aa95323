"""Limits on what model calls may spend, and the counts that they are checked against."""

from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce

from chatapp.models.accounts import ApiToken, Tenant, User


class Budget(models.Model):
    class Scope(models.TextChoices):
        """The narrowest first."""

        USER = "user", "One user"
        EACH_USER = "each_user", "Each user"
        TOKEN = "token", "One API token"
        GUESTS = "guests", "All guests together"
        TENANT = "tenant", "The whole tenant"

    class Per(models.TextChoices):
        DAY = "day"
        MONTH = "month"

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="budgets")
    scope = models.CharField("for", max_length=10, choices=Scope, default=Scope.USER)
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="budgets")
    token = models.ForeignKey(
        ApiToken, models.CASCADE, null=True, blank=True, related_name="budgets", verbose_name="API token"
    )
    per = models.CharField(
        max_length=5, choices=Per, default=Per.DAY, help_text="Days and months begin at midnight, UTC."
    )
    tokens = models.PositiveBigIntegerField(null=True, blank=True, help_text="Input and output together.")
    cost = models.DecimalField(
        max_digits=14,
        decimal_places=4,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="In the currency of the models' prices. A model without prices costs nothing.",
    )
    locked = models.BooleanField(
        default=False,
        help_text="The tenant's staff can neither change nor remove it, only add a stricter one.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "tenant",
                "scope",
                Coalesce("user", "token", 0, output_field=models.BigIntegerField()),
                "per",
                "locked",
                name="one_budget_per_period",
            ),
            models.CheckConstraint(
                condition=Q(scope="user", user__isnull=False, token=None)
                | Q(scope="token", user=None, token__isnull=False)
                | Q(scope__in=["each_user", "guests", "tenant"], user=None, token=None),
                name="budget_names_its_holder",
            ),
        ]

    def __str__(self) -> str:
        return f"{'Daily' if self.per == self.Per.DAY else 'Monthly'} budget of {self.holder}"

    @property
    def holder(self) -> str:
        if self.token:
            return f"the token {self.token}"
        return str(self.user or self.get_scope_display().lower())


class Tally(models.Model):
    """The ledger's sum for one account in one day or month. It is kept whether or not a budget applies."""

    pk = models.CompositePrimaryKey("account", "per", "first_day")
    account = models.CharField(max_length=30, help_text="Such as user:12.")
    per = models.CharField(max_length=5, choices=Budget.Per)
    first_day = models.DateField()
    tokens = models.BigIntegerField(default=0)
    cost_nanos = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Tally of {self.account}"


class Admission(models.Model):
    """A message that counts towards its user's limit for a minute, even if its conversation is deleted."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["user", "at"], name="admissions_of_user")]

    def __str__(self) -> str:
        return f"Admission {self.pk}"
