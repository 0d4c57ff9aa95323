"""What agents were."""

from django.db import models

from chatapp.models.accounts import Tenant


class AgentVersion(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"AgentVersion {self.pk}"
