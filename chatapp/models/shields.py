"""What shields caught."""

from django.db import models

from chatapp.models.accounts import Tenant


class ShieldHit(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"ShieldHit {self.pk}"
