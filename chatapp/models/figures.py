"""Sums for the dashboard."""

from django.db import models

from chatapp.models.accounts import Tenant


class DailyFigure(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"DailyFigure {self.pk}"
