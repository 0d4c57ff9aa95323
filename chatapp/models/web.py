"""What the web tools may reach: a search service, and hosts in the private network."""

from typing import Self

from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce

from chatapp.models import encryption
from chatapp.models.accounts import Tenant


class SearchServiceQuerySet(models.QuerySet["SearchService"]):
    def offered_to(self, tenant_id: int | None) -> Self:
        """The tenant's own service, then the shared one."""
        rows = self.filter(Q(tenant=tenant_id) | Q(tenant=None))
        return rows.order_by(F("tenant_id").asc(nulls_last=True))


class SearchService(models.Model):
    class Kind(models.TextChoices):
        SEARXNG = "searxng", "SearXNG"
        BRAVE = "brave", "Brave Search"

    tenant = models.ForeignKey(
        Tenant,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="search_services",
        help_text="A shared service is used by every tenant that has none of its own.",
    )
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.SEARXNG)
    base_url = models.CharField(
        "address",
        max_length=500,
        blank=True,
        help_text="Of your SearXNG, such as https://search.example.org. Leave empty for Brave.",
    )
    encrypted_api_key = models.TextField(blank=True, editable=False)
    allow_private = models.BooleanField(
        "allow a private address",
        default=False,
        help_text="Needed for a service on this machine or in your own network. Only a superuser may set it.",
    )

    objects = SearchServiceQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            # NULLs never collide, and there is only one shared service.
            models.UniqueConstraint(
                Coalesce("tenant", 0, output_field=models.BigIntegerField()), name="one_search_service"
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} at {self.base_url}" if self.base_url else self.name

    @property
    def name(self) -> str:
        """Without the address, for those who may not see a shared service's settings."""
        return self.get_kind_display()

    @property
    def api_key(self) -> str:
        return encryption.decrypt(self.encrypted_api_key)

    @api_key.setter
    def api_key(self, secret: str) -> None:
        self.encrypted_api_key = encryption.encrypt(secret)


class AllowedHostQuerySet(models.QuerySet["AllowedHost"]):
    def offered_to(self, tenant_id: int | None) -> Self:
        return self.filter(Q(tenant=tenant_id) | Q(tenant=None))


class AllowedHost(models.Model):
    """A host that `fetch_url` may read although its address is private."""

    tenant = models.ForeignKey(
        Tenant,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="allowed_hosts",
        help_text="Every user of this tenant can then read the host's pages, through an agent.",
    )
    host = models.CharField(
        max_length=260,
        help_text="A name or IP address, such as wiki.internal. "
        "Add the port unless it is 80 for http or 443 for https: wiki.internal:8080.",
    )

    objects = AllowedHostQuerySet.as_manager()

    class Meta:
        ordering = ["host"]

    def __str__(self) -> str:
        return self.host
