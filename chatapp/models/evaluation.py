"""Test cases and their results."""

from django.db import models

from chatapp.models.accounts import Tenant


class CaseSet(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"CaseSet {self.pk}"


class Case(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Case {self.pk}"


class Evaluation(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Evaluation {self.pk}"


class CaseResult(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"CaseResult {self.pk}"
