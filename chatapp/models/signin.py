"""Ways in, and the count of tries at them."""

import secrets

from django.db import models

from chatapp.core import limits
from chatapp.models import encryption
from chatapp.models.accounts import Group, Tenant, User


class Invitation(models.Model):
    """A link that makes one account. Only its digest is stored."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    email = models.EmailField("e-mail address", blank=True)
    role = models.CharField(max_length=20, choices=User.Role, blank=True)
    groups = models.ManyToManyField(Group, blank=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    made_by = models.ForeignKey(User, models.SET_NULL, null=True, editable=False, related_name="+")
    used_by = models.ForeignKey(User, models.CASCADE, null=True, editable=False, related_name="+")
    created_at = models.DateTimeField("made", auto_now_add=True)
    expires_at = models.DateTimeField("expires")
    revoked_at = models.DateTimeField(null=True, editable=False)

    def __str__(self) -> str:
        # Not its address: records that outlive the account keep this name.
        return f"Invitation {self.pk} to {self.tenant}"


def new_key() -> str:
    return secrets.token_hex(8)


class IdentityProvider(models.Model):
    """An OpenID Connect provider: a tenant's own or, with no tenant, the whole installation's."""

    class SecretMethod(models.TextChoices):
        OFFERED = "", "As the provider offers"
        BASIC = "client_secret_basic", "In a header (client_secret_basic)"
        POST = "client_secret_post", "In the body (client_secret_post)"

    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, blank=True, related_name="+")
    key = models.CharField(max_length=16, unique=True, default=new_key)
    """Each has a callback of its own, so that none can be sent a code that another has issued."""
    name = models.CharField(max_length=limits.NAME_CHARS)
    is_active = models.BooleanField("active", default=True)
    issuer = models.CharField("address", max_length=500)
    allow_private = models.BooleanField("allow a private address", default=False)
    client_id = models.CharField("client ID", max_length=500)
    encrypted_secret = models.TextField(blank=True, editable=False)
    secret_method = models.CharField(
        "how the secret is sent", max_length=30, choices=SecretMethod, blank=True
    )
    scopes = models.CharField(max_length=500, default="openid profile email")
    creates_accounts = models.BooleanField("make accounts for new people", default=True)
    required_claim = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    required_values = models.TextField(max_length=20_000, blank=True)
    groups_claim = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    group_names = models.TextField(max_length=20_000, blank=True)
    tenant_claim = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    tenant_names = models.TextField(max_length=20_000, blank=True)

    class Meta:
        ordering = ["name"]
        verbose_name = "sign-on provider"

    def __str__(self) -> str:
        return self.name

    @property
    def secret(self) -> str:
        return encryption.decrypt(self.encrypted_secret)

    @secret.setter
    def secret(self, secret: str) -> None:
        self.encrypted_secret = encryption.encrypt(secret)


class Identity(models.Model):
    """Who a user is at a provider. It is the only way from a provider to an account."""

    provider = models.ForeignKey(IdentityProvider, models.CASCADE, related_name="identities")
    subject = models.CharField(max_length=255)
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    groups = models.ManyToManyField(Group, related_name="+")
    """Those that the claims gave last time, and may take away again."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["provider", "subject", "tenant"], name="one_user_per_subject"),
            models.UniqueConstraint(fields=["provider", "user"], name="one_subject_per_user"),
        ]

    def __str__(self) -> str:
        return self.subject


class Attempt(models.Model):
    """One try that still counts against a limit."""

    key = models.CharField(max_length=64, db_index=True)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key
