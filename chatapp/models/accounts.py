"""Who may use the installation."""

from typing import Any, Self

from django.contrib.auth.models import AbstractUser
from django.contrib.auth.models import UserManager as DjangoUserManager
from django.db import models
from django.utils.translation import gettext_lazy as _

from chatapp.core import limits


class Tenant(models.Model):
    """An organisation. Nothing of one tenant is visible to another."""

    DEFAULT = "default"

    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    public_links = models.BooleanField(
        default=False,
        db_default=False,
        help_text="Users may share a conversation with anyone. Turning it off revokes all such links.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.name or self.slug


class UserManager(DjangoUserManager["User"]):
    def create_superuser(self, username: str, *args: Any, **fields: Any) -> "User":
        """Lets Django's own `createsuperuser`, which knows no tenants, work too."""
        if "tenant" not in fields:
            fields["tenant"] = Tenant.objects.get_or_create(slug=Tenant.DEFAULT)[0]
        return super().create_superuser(username, *args, **fields)


class User(AbstractUser):
    """Staff administer their own tenant; a superuser administers all of them."""

    class Theme(models.TextChoices):
        SYSTEM = "system", _("System")
        LIGHT = "light", _("Light")
        DARK = "dark", _("Dark")

    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="users")
    theme = models.CharField(max_length=10, choices=Theme, default=Theme.SYSTEM)
    time_zone = models.CharField(max_length=64, default="UTC", help_text="An IANA name.")
    external_id = models.CharField(
        "external ID",
        max_length=limits.NAME_CHARS,
        blank=True,
        help_text="Set for someone who is known only through a service token's X-User-Id header.",
    )
    instructions = models.TextField(
        "standing instructions", blank=True, help_text="Given to the model in all their conversations."
    )

    objects = UserManager()  # type: ignore[misc]

    class Meta:
        ordering = ["username"]
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "external_id"],
                condition=~models.Q(external_id=""),
                name="one_user_per_external_id",
            )
        ]

    def __str__(self) -> str:
        return self.external_id or self.username


class Group(models.Model):
    """Users of one tenant who are given rights together."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="groups")
    name = models.CharField(max_length=limits.NAME_CHARS)
    members = models.ManyToManyField(User, blank=True, related_name="member_of")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_group_per_name")]

    def __str__(self) -> str:
        return self.name


class ApiTokenQuerySet(models.QuerySet["ApiToken"]):
    def usable(self) -> Self:
        return self.filter(revoked_at=None, user__is_active=True)


class ApiToken(models.Model):
    """Only a digest is stored: the token itself is shown once, when it is made."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True, help_text="What the token is for.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField("starts with", max_length=16, editable=False)
    is_service = models.BooleanField(
        "service token", default=False, help_text="May act for end users of its tenant, with X-User-Id."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    objects = ApiTokenQuerySet.as_manager()

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name or f"{self.prefix}…"
