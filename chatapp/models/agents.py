"""What stands behind a conversation."""

from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from chatapp.core import limits
from chatapp.models.accounts import Group, Tenant, User
from chatapp.models.knowledge import Collection
from chatapp.models.providers import ChatModel


class AgentQuerySet(models.QuerySet["Agent"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(tenant=user.tenant_id)


class Agent(models.Model):
    DEFAULT = "assistant"

    class Kind(models.TextChoices):
        SINGLE = "single"
        TEAM = "team"
        COUNCIL = "council"

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="agents")
    name = models.SlugField(
        max_length=64, db_index=False, help_text="Letters, digits, hyphens and underscores."
    )
    description = models.CharField(
        max_length=500, blank=True, help_text="Shown to people who choose an agent."
    )
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.SINGLE)
    model = models.ForeignKey(
        ChatModel, models.SET_NULL, null=True, blank=True, help_text="Leave empty for the default model."
    )
    instructions = models.TextField(blank=True, max_length=limits.INSTRUCTIONS_CHARS)
    temperature = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(2)]
    )
    max_tokens = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(limits.MAX_TOKENS)],
        help_text="The most that one response may use.",
    )
    params = models.JSONField(
        "other parameters",
        default=dict,
        blank=True,
        help_text="A JSON object, passed to the provider as it is.",
    )
    tools = models.JSONField(default=list, blank=True)
    max_rounds = models.PositiveSmallIntegerField(
        default=8,
        validators=[MaxValueValidator(limits.ROUNDS)],
        help_text="Rounds of tools in one run, after which the model must answer. 0 offers no tools.",
    )
    time_limit = models.PositiveIntegerField(
        default=1800,
        validators=[MinValueValidator(1), MaxValueValidator(limits.TIME_LIMIT_SECONDS)],
        help_text="Seconds for one run.",
    )
    needs_approval = models.JSONField(
        default=list, blank=True, help_text="Tools that wait for the user's yes."
    )
    output_schema = models.JSONField(
        null=True, blank=True, help_text="A JSON Schema that the answer must fit."
    )
    fallback_model = models.ForeignKey(
        ChatModel,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Answers when the model is unavailable.",
    )
    max_depth = models.PositiveSmallIntegerField(
        default=3,
        validators=[MinValueValidator(1), MaxValueValidator(limits.DEPTH)],
        help_text="Levels of members below this agent.",
    )
    max_children = models.PositiveSmallIntegerField(
        "members at once",
        default=4,
        validators=[MinValueValidator(1), MaxValueValidator(limits.MEMBERS)],
        help_text="For a team. A council's members all work at once.",
    )
    member_time_limit = models.PositiveIntegerField(
        default=300,
        validators=[MinValueValidator(1), MaxValueValidator(limits.TIME_LIMIT_SECONDS)],
        help_text="Seconds for one piece of a member's work. Waiting for an approval does not count.",
    )
    collections = models.ManyToManyField(
        Collection, blank=True, related_name="agents", help_text="Those that the asking user may read count."
    )
    user_collections = models.BooleanField(
        "the user's own collections", default=False, help_text="Also reads the asking user's own collections."
    )
    documents_only = models.BooleanField(
        "answer only from documents",
        default=False,
        help_text="When nothing relevant is found it says so, and the model is not asked.",
    )
    selectable = models.BooleanField(
        "users may choose it", default=True, help_text="If not, it works only for teams and councils."
    )
    user_instructions = models.BooleanField(
        "users may add instructions",
        default=True,
        help_text="A conversation's own, and the user's standing instructions.",
    )
    examples = models.JSONField(default=list, blank=True, help_text="Prompts offered on an empty page.")
    # Not inferred from `groups`: deleting an agent's last group must not open it to everyone.
    restricted = models.BooleanField(
        default=False, help_text="Only administrators and these groups may use it."
    )
    groups = models.ManyToManyField(Group, blank=True, related_name="agents")
    public = models.BooleanField(default=False, help_text="Guests may use it, if the tenant has guests.")
    redact = models.JSONField(default=list, blank=True, help_text="Kinds of text to remove.")
    redact_patterns = models.JSONField(default=list, blank=True, help_text="Regular expressions to remove.")
    topic = models.TextField(
        blank=True, max_length=2000, help_text="What questions must be about. Leave empty to allow all."
    )
    topic_reply = models.TextField("reply when off topic", blank=True, max_length=2000)
    topic_model = models.ForeignKey(
        ChatModel, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Checks the topic."
    )
    topic_fails_open = models.BooleanField(
        "answer if the check fails", default=False, help_text="If not, the run fails with it."
    )
    version = models.PositiveIntegerField(default=0, editable=False, help_text="Its latest that is kept.")

    objects = AgentQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_agent_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def may_be_chosen(self) -> bool:
        """The default always may: it answers whenever no other is chosen."""
        return self.selectable or self.name == self.DEFAULT


class Membership(models.Model):
    """Whom a team's leader may ask, or who sits on a council, in order."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="memberships")
    member = models.ForeignKey(Agent, models.CASCADE, related_name="seats")
    position = models.PositiveSmallIntegerField(default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["agent", "member"], name="one_seat_per_member")]

    def __str__(self) -> str:
        return f"{self.member} in {self.agent}"
