"""Where models are served, and what each can do."""

from typing import Self

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q

from chatapp.core import limits
from chatapp.models import encryption
from chatapp.models.accounts import Group, Tenant
from chatapp.providers import vendors


class Provider(models.Model):
    class Kind(models.TextChoices):
        OPENAI = "openai", "OpenAI-compatible endpoint"  # Or a vendor's own API: any that staff add.
        # chatapp keeps one row of each of these itself, so that agents can name their models.
        ENVIRONMENT = "environment", "Endpoint from the server's environment"
        BUILT_IN = "built_in", "Built in"

    tenant = models.ForeignKey(
        Tenant,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="providers",
        help_text="Leave empty to offer its models to every tenant.",
    )
    name = models.CharField(max_length=limits.NAME_CHARS)
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.OPENAI, editable=False)
    vendor = models.CharField(
        max_length=30,
        choices=vendors.choices,
        blank=True,
        default="",
        help_text="It decides which API is spoken, and how the key is sent.",
    )
    base_url = models.CharField("address", max_length=500, help_text="It usually ends in /v1.")
    encrypted_api_key = models.TextField(blank=True, editable=False)
    allow_private = models.BooleanField(
        "allow a private address",
        default=False,
        help_text="Needed for a model on this machine or in your own network. Only a superuser may set it.",
    )
    silence_seconds = models.PositiveIntegerField(
        "time limit for silence",
        default=120,
        validators=[MinValueValidator(1), MaxValueValidator(limits.TIME_LIMIT_SECONDS)],
        help_text="A request fails when the endpoint sends nothing for this many seconds.",
    )

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["kind"],
                condition=Q(kind__in=["environment", "built_in"]),
                name="one_managed_provider",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def api_key(self) -> str:
        return encryption.decrypt(self.encrypted_api_key)

    @api_key.setter
    def api_key(self, secret: str) -> None:
        self.encrypted_api_key = encryption.encrypt(secret)


class ChatModelQuerySet(models.QuerySet["ChatModel"]):
    def offered_to(self, tenant_id: int) -> Self:
        """The tenant's own models and the shared ones, less those that this environment switches off.

        A shared one that is restricted is offered only to the tenants that have one of its groups.
        """
        absent = Provider.Kind.BUILT_IN if settings.MODEL_BASE_URL else Provider.Kind.ENVIRONMENT
        granted = ChatModel.groups.through.objects.filter(group__tenant=tenant_id).values("chatmodel")
        shared = Q(provider__tenant=None) & (Q(restricted=False) | Q(pk__in=granted))
        return self.filter(Q(provider__tenant=tenant_id) | shared, ~Q(provider__kind=absent))


class ChatModel(models.Model):
    class Thinking(models.TextChoices):
        DEFAULT = "", "As the model does by itself"
        NONE = "none", "Off, or as little as it allows"
        LOW = "low", "Low"
        MEDIUM = "medium", "Medium"
        HIGH = "high", "High"

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="chat_models")
    name = models.CharField(max_length=limits.NAME_CHARS, help_text="Exactly as the provider spells it.")
    is_default = models.BooleanField("default", default=False, help_text="Used by agents that name no model.")
    context_tokens = models.PositiveIntegerField(
        "context size",
        default=128_000,
        validators=[MinValueValidator(256), MaxValueValidator(limits.CONTEXT_TOKENS)],
        help_text="In tokens. The oldest turns of a longer conversation are left out of the request.",
    )
    supports_tools = models.BooleanField("can call tools", default=True)
    supports_images = models.BooleanField("can see images", default=False)
    thinking = models.CharField(
        max_length=10,
        choices=Thinking,
        blank=True,
        default="",
        help_text="More gives better answers to hard questions, later and at a higher price. "
        "A model that cannot think ignores it.",
    )
    selectable = models.BooleanField(
        "users may choose it", default=True, help_text="If not, only agents that are set to it use it."
    )
    restricted = models.BooleanField(
        default=False, help_text="Only administrators and these groups may use it."
    )
    groups = models.ManyToManyField(Group, blank=True, related_name="chat_models")
    input_price = models.DecimalField(
        max_digits=12,
        decimal_places=4,
        default=0,
        validators=[MinValueValidator(0)],
        help_text="Per million tokens.",
    )
    output_price = models.DecimalField(
        max_digits=12,
        decimal_places=4,
        default=0,
        validators=[MinValueValidator(0)],
        help_text="Per million tokens.",
    )

    objects = ChatModelQuerySet.as_manager()

    class Meta:
        verbose_name = "model"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["provider", "name"], name="one_model_per_name")]

    def __str__(self) -> str:
        return self.name
