"""The sites whose pages may call the API from a browser."""

from django.db import models

from chatapp.models.accounts import Tenant


class AllowedOrigin(models.Model):
    CHARS = 300

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="allowed_origins")
    origin = models.CharField(
        max_length=CHARS,
        help_text="Scheme, host and port, without a path: https://app.example.org or http://localhost:5173.",
    )

    class Meta:
        ordering = ["origin"]
        constraints = [models.UniqueConstraint(fields=["origin", "tenant"], name="one_row_per_origin")]

    def __str__(self) -> str:
        return self.origin
