"""Ways in."""

from django.db import models

from chatapp.models.accounts import Tenant


class Invitation(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Invitation {self.pk}"


class IdentityProvider(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"IdentityProvider {self.pk}"
