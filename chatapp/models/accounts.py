"""Who may use the installation."""

from typing import Any, Self

from django.contrib.auth.models import AbstractUser
from django.contrib.auth.models import UserManager as DjangoUserManager
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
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
    open_signup = models.BooleanField(
        "anyone may sign up", default=False, db_default=False, help_text="If not, people need an invitation."
    )
    allows_guests = models.BooleanField(
        "guests",
        default=False,
        db_default=False,
        help_text="Visitors may use public agents without an account, within the guests' budget.",
    )
    messages_per_minute = models.PositiveIntegerField(
        "messages a minute", null=True, blank=True, validators=[MinValueValidator(1)], help_text="Per user."
    )
    runs_at_once = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Per user."
    )
    retention_days = models.PositiveIntegerField(
        "days to keep conversations",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(36_500)],
        help_text="Counted from their last message. Leave empty to keep them.",
    )
    legal_hold = models.BooleanField(
        default=False, db_default=False, help_text="While it is on, no conversation or user is erased."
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

    class Role(models.TextChoices):
        ADMINISTRATOR = "administrator"
        SUPPORT = "support"
        ANALYST = "analyst"

    acting_token_id: int | None = None
    """The API token by which the present request acts for them. It is not stored."""

    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="users")
    role = models.CharField(
        max_length=20, choices=Role, default=Role.ADMINISTRATOR, help_text="It counts only for staff."
    )
    is_guest = models.BooleanField("guest", default=False, db_default=False, editable=False)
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
            ),
            # Any service token of the tenant acts as them.
            models.CheckConstraint(
                condition=models.Q(external_id="") | models.Q(is_staff=False, is_superuser=False),
                name="end_users_are_not_staff",
            ),
        ]

    def __str__(self) -> str:
        return self.external_id or self.username

    def has_role(self, *any_of: str) -> bool:
        """A superuser has them all."""
        return self.is_active and self.is_staff and (self.is_superuser or self.role in any_of)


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
    def unrevoked(self) -> Self:
        """Nor is their user disabled. They may have expired."""
        return self.filter(revoked_at=None, user__is_active=True)


def all_scopes() -> list[str]:
    return list(ApiToken.Scope.values)


class ApiToken(models.Model):
    """Only a digest is stored: the token itself is shown once, when it is made."""

    class Scope(models.TextChoices):
        READ = "read", _("Read and follow conversations, documents and usage")
        CHAT = "chat", _("Send messages and get their answers")
        MANAGE = "manage", _("Change, delete, share and import conversations, and change documents")
        ACCOUNT = "account", _("Change the account, its password and its tokens, or delete it")

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True, help_text="What the token is for.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField("starts with", max_length=16, editable=False)
    is_service = models.BooleanField(
        "service token", default=False, help_text="May act for end users of its tenant, with X-User-Id."
    )
    scopes = models.JSONField(default=all_scopes)
    expires_at = models.DateTimeField("expires", null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    objects = ApiTokenQuerySet.as_manager()

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name or f"{self.prefix}…"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()
