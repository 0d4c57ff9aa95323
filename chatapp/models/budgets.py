"""Limits on what model calls may spend."""

from django.db import models

from chatapp.models.accounts import ApiToken, Tenant, User


class Budget(models.Model):
    class Scope(models.TextChoices):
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
    token = models.ForeignKey(ApiToken, models.CASCADE, null=True, blank=True, related_name="budgets")
    per = models.CharField(max_length=5, choices=Per, default=Per.DAY)
    tokens = models.PositiveBigIntegerField(null=True, blank=True)
    cost = models.DecimalField(max_digits=14, decimal_places=4, null=True, blank=True)

    def __str__(self) -> str:
        return f"Budget {self.pk}"
