"""What was sent to models."""

from django.db import models

from chatapp.models.accounts import Tenant


class SentRequest(models.Model):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"SentRequest {self.pk}"
