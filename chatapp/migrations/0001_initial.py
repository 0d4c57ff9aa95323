"""The tables, each after those that it refers to: a separate step for a field or an index is slow."""

import uuid

import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import chatapp.models.accounts
import chatapp.models.embeddings
import chatapp.models.shares
import chatapp.models.signin
import chatapp.providers.vendors


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Tenant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(unique=True)),
                ("name", models.CharField(blank=True, max_length=200)),
                (
                    "public_links",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="Users may share a conversation with anyone. Turning it off revokes all such links.",
                    ),
                ),
                (
                    "open_signup",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="If not, people need an invitation.",
                        verbose_name="anyone may sign up",
                    ),
                ),
                (
                    "allows_guests",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="Visitors may use public agents without an account, within the guests' budget.",
                        verbose_name="guests",
                    ),
                ),
                (
                    "messages_per_minute",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Per user.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="messages a minute",
                    ),
                ),
                (
                    "runs_at_once",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Per user.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Counted from their last message. Leave empty to keep them.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="days to keep conversations",
                    ),
                ),
                (
                    "legal_hold",
                    models.BooleanField(
                        db_default=False,
                        default=False,
                        help_text="While it is on, no conversation or user is erased.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["slug"],
            },
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined"),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="users", to="chatapp.tenant"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("administrator", "Administrator"),
                            ("support", "Support"),
                            ("analyst", "Analyst"),
                        ],
                        default="administrator",
                        help_text="It counts only for staff.",
                        max_length=20,
                    ),
                ),
                (
                    "is_guest",
                    models.BooleanField(
                        db_default=False, default=False, editable=False, verbose_name="guest"
                    ),
                ),
                (
                    "theme",
                    models.CharField(
                        choices=[("system", "System"), ("light", "Light"), ("dark", "Dark")],
                        default="system",
                        max_length=10,
                    ),
                ),
                ("time_zone", models.CharField(default="UTC", help_text="An IANA name.", max_length=64)),
                (
                    "external_id",
                    models.CharField(
                        blank=True,
                        help_text="Set for someone who is known only through a service token's X-User-Id header.",
                        max_length=200,
                        verbose_name="external ID",
                    ),
                ),
                (
                    "instructions",
                    models.TextField(
                        blank=True,
                        help_text="Given to the model in all their conversations.",
                        verbose_name="standing instructions",
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "ordering": ["username"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("external_id", ""), _negated=True),
                        fields=("tenant", "external_id"),
                        name="one_user_per_external_id",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("external_id", ""),
                            models.Q(("is_staff", False), ("is_superuser", False)),
                            _connector="OR",
                        ),
                        name="end_users_are_not_staff",
                    ),
                ],
            },
            managers=[
                ("objects", chatapp.models.accounts.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="Group",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="groups",
                        to="chatapp.tenant",
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "members",
                    models.ManyToManyField(blank=True, related_name="member_of", to=settings.AUTH_USER_MODEL),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("tenant", "name"), name="one_group_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("name", models.CharField(blank=True, help_text="What the token is for.", max_length=200)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("prefix", models.CharField(editable=False, max_length=16, verbose_name="starts with")),
                (
                    "is_service",
                    models.BooleanField(
                        default=False,
                        help_text="May act for end users of its tenant, with X-User-Id.",
                        verbose_name="service token",
                    ),
                ),
                ("scopes", models.JSONField(default=chatapp.models.accounts.all_scopes)),
                ("expires_at", models.DateTimeField(blank=True, null=True, verbose_name="expires")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("last_used_at", models.DateTimeField(editable=False, null=True)),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
            ],
            options={
                "verbose_name": "API token",
            },
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        blank=True,
                        help_text="Leave empty to offer its models to every tenant.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="providers",
                        to="chatapp.tenant",
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("openai", "OpenAI-compatible endpoint"),
                            ("environment", "Endpoint from the server's environment"),
                            ("built_in", "Built in"),
                        ],
                        default="openai",
                        editable=False,
                        max_length=20,
                    ),
                ),
                (
                    "vendor",
                    models.CharField(
                        blank=True,
                        choices=chatapp.providers.vendors.choices,
                        default="",
                        help_text="It decides which API is spoken, and how the key is sent.",
                        max_length=30,
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        help_text="It usually ends in /v1.", max_length=500, verbose_name="address"
                    ),
                ),
                ("encrypted_api_key", models.TextField(blank=True, editable=False)),
                (
                    "allow_private",
                    models.BooleanField(
                        default=False,
                        help_text="Needed for a model on this machine or in your own network. Only a superuser may set it.",
                        verbose_name="allow a private address",
                    ),
                ),
                (
                    "silence_seconds",
                    models.PositiveIntegerField(
                        default=120,
                        help_text="A request fails when the endpoint sends nothing for this many seconds.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                        verbose_name="time limit for silence",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("kind__in", ["environment", "built_in"])),
                        fields=("kind",),
                        name="one_managed_provider",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ChatModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chat_models",
                        to="chatapp.provider",
                    ),
                ),
                ("name", models.CharField(help_text="Exactly as the provider spells it.", max_length=200)),
                (
                    "is_default",
                    models.BooleanField(
                        default=False, help_text="Used by agents that name no model.", verbose_name="default"
                    ),
                ),
                (
                    "context_tokens",
                    models.PositiveIntegerField(
                        default=128000,
                        help_text="In tokens. The oldest turns of a longer conversation are left out of the request.",
                        validators=[
                            django.core.validators.MinValueValidator(256),
                            django.core.validators.MaxValueValidator(100000000),
                        ],
                        verbose_name="context size",
                    ),
                ),
                ("supports_tools", models.BooleanField(default=True, verbose_name="can call tools")),
                ("supports_images", models.BooleanField(default=False, verbose_name="can see images")),
                (
                    "thinking",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "As the model does by itself"),
                            ("none", "Off, or as little as it allows"),
                            ("low", "Low"),
                            ("medium", "Medium"),
                            ("high", "High"),
                        ],
                        default="",
                        help_text="More gives better answers to hard questions, later and at a higher price. A model that cannot think ignores it.",
                        max_length=10,
                    ),
                ),
                (
                    "selectable",
                    models.BooleanField(
                        default=True,
                        help_text="If not, only agents that are set to it use it.",
                        verbose_name="users may choose it",
                    ),
                ),
                (
                    "restricted",
                    models.BooleanField(
                        default=False, help_text="Only administrators and these groups may use it."
                    ),
                ),
                (
                    "input_price",
                    models.DecimalField(
                        decimal_places=4,
                        default=0,
                        help_text="Per million tokens.",
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "output_price",
                    models.DecimalField(
                        decimal_places=4,
                        default=0,
                        help_text="Per million tokens.",
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(blank=True, related_name="chat_models", to="chatapp.group"),
                ),
            ],
            options={
                "verbose_name": "model",
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("provider", "name"), name="one_model_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="agents",
                        to="chatapp.tenant",
                    ),
                ),
                (
                    "name",
                    models.SlugField(
                        db_index=False, help_text="Letters, digits, hyphens and underscores.", max_length=64
                    ),
                ),
                (
                    "description",
                    models.CharField(
                        blank=True, help_text="Shown to people who choose an agent.", max_length=500
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("single", "Single"), ("team", "Team"), ("council", "Council")],
                        default="single",
                        max_length=10,
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        blank=True,
                        help_text="Leave empty for the default model.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="chatapp.chatmodel",
                    ),
                ),
                ("instructions", models.TextField(blank=True, max_length=100000)),
                (
                    "temperature",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2),
                        ],
                    ),
                ),
                (
                    "max_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The most that one response may use.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                    ),
                ),
                (
                    "params",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="A JSON object, passed to the provider as it is.",
                        verbose_name="other parameters",
                    ),
                ),
                ("tools", models.JSONField(blank=True, default=list)),
                (
                    "max_rounds",
                    models.PositiveSmallIntegerField(
                        default=8,
                        help_text="Rounds of tools in one run, after which the model must answer. 0 offers no tools.",
                        validators=[django.core.validators.MaxValueValidator(100)],
                    ),
                ),
                (
                    "time_limit",
                    models.PositiveIntegerField(
                        default=1800,
                        help_text="Seconds for one run.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                    ),
                ),
                (
                    "needs_approval",
                    models.JSONField(
                        blank=True, default=list, help_text="Tools that wait for the user's yes."
                    ),
                ),
                (
                    "output_schema",
                    models.JSONField(
                        blank=True, help_text="A JSON Schema that the answer must fit.", null=True
                    ),
                ),
                (
                    "fallback_model",
                    models.ForeignKey(
                        blank=True,
                        help_text="Answers when the model is unavailable.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.chatmodel",
                    ),
                ),
                (
                    "max_depth",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="Levels of members below this agent.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10),
                        ],
                    ),
                ),
                (
                    "max_children",
                    models.PositiveSmallIntegerField(
                        default=4,
                        help_text="For a team. A council's members all work at once.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(32),
                        ],
                        verbose_name="members at once",
                    ),
                ),
                (
                    "member_time_limit",
                    models.PositiveIntegerField(
                        default=300,
                        help_text="Seconds for one piece of a member's work. Waiting for an approval does not count.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                    ),
                ),
                (
                    "user_collections",
                    models.BooleanField(
                        default=False,
                        help_text="Also reads the asking user's own collections.",
                        verbose_name="the user's own collections",
                    ),
                ),
                (
                    "documents_only",
                    models.BooleanField(
                        default=False,
                        help_text="When nothing relevant is found it says so, and the model is not asked.",
                        verbose_name="answer only from documents",
                    ),
                ),
                (
                    "selectable",
                    models.BooleanField(
                        default=True,
                        help_text="If not, it works only for teams and councils.",
                        verbose_name="users may choose it",
                    ),
                ),
                (
                    "user_instructions",
                    models.BooleanField(
                        default=True,
                        help_text="A conversation's own, and the user's standing instructions.",
                        verbose_name="users may add instructions",
                    ),
                ),
                (
                    "examples",
                    models.JSONField(blank=True, default=list, help_text="Prompts offered on an empty page."),
                ),
                (
                    "restricted",
                    models.BooleanField(
                        default=False, help_text="Only administrators and these groups may use it."
                    ),
                ),
                (
                    "public",
                    models.BooleanField(
                        default=False, help_text="Guests may use it, if the tenant has guests."
                    ),
                ),
                ("redact", models.JSONField(blank=True, default=list, help_text="Kinds of text to remove.")),
                (
                    "redact_patterns",
                    models.JSONField(blank=True, default=list, help_text="Regular expressions to remove."),
                ),
                (
                    "topic",
                    models.TextField(
                        blank=True,
                        help_text="What questions must be about. Leave empty to allow all.",
                        max_length=2000,
                    ),
                ),
                (
                    "topic_reply",
                    models.TextField(blank=True, max_length=2000, verbose_name="reply when off topic"),
                ),
                (
                    "topic_model",
                    models.ForeignKey(
                        blank=True,
                        help_text="Checks the topic.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.chatmodel",
                    ),
                ),
                (
                    "topic_fails_open",
                    models.BooleanField(
                        default=False,
                        help_text="If not, the run fails with it.",
                        verbose_name="answer if the check fails",
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(
                        default=0, editable=False, help_text="Its latest that is kept."
                    ),
                ),
                ("groups", models.ManyToManyField(blank=True, related_name="agents", to="chatapp.group")),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("tenant", "name"), name="one_agent_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="chatapp.agent",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="seats", to="chatapp.agent"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField(default=0)),
            ],
            options={
                "ordering": ["position", "pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "member"), name="one_seat_per_member")
                ],
            },
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="folders",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("name", models.CharField(max_length=80)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("user", "name"), name="one_folder_per_name")],
            },
        ),
        migrations.CreateModel(
            name="ListChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("user_id", models.BigIntegerField()),
                (
                    "conversation_id",
                    models.UUIDField(help_text="Empty if anything in the list may have changed.", null=True),
                ),
                ("created_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="conversations",
                        to="chatapp.tenant",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=200)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="conversations",
                        to="chatapp.agent",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.chatmodel",
                    ),
                ),
                (
                    "instructions",
                    models.TextField(blank=True, help_text="Given to the model after the agent's own."),
                ),
                (
                    "title_is_provisional",
                    models.BooleanField(default=False, help_text="A model may replace it."),
                ),
                (
                    "title_due",
                    models.BooleanField(default=False, help_text="There is an answer to write a title from."),
                ),
                ("archived", models.BooleanField(default=False)),
                ("pinned", models.BooleanField(default=False)),
                (
                    "folder",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="conversations",
                        to="chatapp.folder",
                    ),
                ),
                ("running", models.BooleanField(default=False, help_text="It has an unfinished run.")),
                ("waiting", models.BooleanField(default=False, help_text="It has an open approval.")),
                ("unread", models.BooleanField(default=False)),
                (
                    "deleted_at",
                    models.DateTimeField(help_text="It is hidden, and will soon be erased.", null=True),
                ),
                (
                    "is_eval",
                    models.BooleanField(
                        default=False, help_text="Made by a test, not by a person.", verbose_name="evaluation"
                    ),
                ),
                (
                    "locked_at",
                    models.DateTimeField(help_text="Staff have closed it to further messages.", null=True),
                ),
                ("flagged_at", models.DateTimeField(null=True)),
                ("flag_note", models.TextField(help_text="For staff alone.", null=True)),
                (
                    "always_approved",
                    models.JSONField(blank=True, default=list, help_text="Tools that no longer ask here."),
                ),
                (
                    "has_sources",
                    models.BooleanField(default=False, help_text="Saves most conversations a query."),
                ),
                ("seq", models.BigIntegerField(default=0, help_text="The number of the log's last event.")),
                (
                    "branched_seq",
                    models.BigIntegerField(default=0, help_text="The event that last changed the branch."),
                ),
                (
                    "pruned_seq",
                    models.BigIntegerField(default=0, help_text="The log's events up to this one are gone."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["user", "-updated_at", "-id"], name="conversations_of_user"),
                    models.Index(fields=["tenant", "-updated_at"], name="conversations_of_tenant"),
                    models.Index(fields=["-updated_at", "-id"], name="conversations_of_all"),
                    models.Index(
                        condition=models.Q(
                            ("archived", False), ("folder", None), ("is_eval", False), ("pinned", False)
                        ),
                        fields=["user", "-updated_at", "-id"],
                        name="conversations_recent",
                    ),
                    models.Index(
                        condition=models.Q(("archived", False), ("pinned", True)),
                        fields=["user", "-updated_at", "-id"],
                        name="conversations_pinned",
                    ),
                    models.Index(
                        condition=models.Q(("archived", True)),
                        fields=["user", "-updated_at", "-id"],
                        name="conversations_archived",
                    ),
                    models.Index(
                        condition=models.Q(("folder__isnull", False)),
                        fields=["folder", "-updated_at", "-id"],
                        name="conversations_in_folder",
                    ),
                    models.Index(fields=["agent", "-updated_at", "-id"], name="conversations_of_agent"),
                    models.Index(
                        condition=models.Q(("flagged_at__isnull", False)),
                        fields=["tenant", "-updated_at", "-id"],
                        name="tenants_flagged",
                    ),
                    models.Index(
                        condition=models.Q(("locked_at__isnull", False)),
                        fields=["tenant", "-updated_at", "-id"],
                        name="tenants_locked",
                    ),
                    models.Index(
                        condition=models.Q(("is_eval", True)),
                        fields=["tenant", "-updated_at", "-id"],
                        name="tenants_evals",
                    ),
                    models.Index(
                        condition=models.Q(("archived", True)),
                        fields=["tenant", "-updated_at", "-id"],
                        name="tenants_archived",
                    ),
                    models.Index(
                        condition=models.Q(("running", True), ("unread", True), _connector="OR"),
                        fields=["folder", "waiting", "running", "unread"],
                        name="conversations_lively",
                    ),
                    models.Index(
                        condition=models.Q(("title_due", True)),
                        fields=["updated_at"],
                        name="conversations_to_title",
                    ),
                    models.Index(
                        condition=models.Q(("deleted_at__isnull", False)),
                        fields=["deleted_at"],
                        name="conversations_deleted",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="collections",
                        to="chatapp.tenant",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="collections",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "conversation",
                    models.OneToOneField(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="collection",
                        to="chatapp.conversation",
                    ),
                ),
                (
                    "name",
                    models.SlugField(
                        allow_unicode=True,
                        db_index=False,
                        help_text="Letters, digits, hyphens and underscores.",
                        max_length=64,
                    ),
                ),
                ("description", models.CharField(blank=True, max_length=500)),
                (
                    "restricted",
                    models.BooleanField(
                        default=False, help_text="Only staff and the groups below may read it."
                    ),
                ),
                (
                    "public",
                    models.BooleanField(
                        default=False, help_text="Guests may read it, if the tenant has guests."
                    ),
                ),
                (
                    "version",
                    models.BigIntegerField(
                        default=0,
                        editable=False,
                        help_text="Counts the changes to its chunks and vectors, for caches.",
                    ),
                ),
                ("vector_space", models.CharField(blank=True, editable=False, max_length=32)),
                (
                    "embedded_version",
                    models.BigIntegerField(
                        default=0,
                        editable=False,
                        help_text="The last version at which every chunk had a vector of that space.",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "groups",
                    models.ManyToManyField(blank=True, related_name="collections", to="chatapp.group"),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("owner", None)),
                        fields=("tenant", "name"),
                        name="one_shared_collection_per_name",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("conversation", None)),
                        fields=("owner", "name"),
                        name="one_own_collection_per_name",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="chatapp.collection",
                    ),
                ),
                ("path", models.CharField(help_text="Inside its collection.", max_length=500)),
                ("file", models.CharField(help_text="Its name in the storage.", max_length=200)),
                ("size", models.BigIntegerField(help_text="In bytes.")),
                ("sha256", models.CharField(max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("reading", "Reading"),
                            ("embedding", "Found by its words; vectors follow"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "lines",
                    models.PositiveIntegerField(
                        default=0, help_text="Of the text that can be read now; 0 for none."
                    ),
                ),
                ("pages", models.PositiveIntegerField(null=True)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("rank", models.PositiveSmallIntegerField(default=0, help_text="The lowest is read first.")),
                (
                    "claim",
                    models.CharField(
                        blank=True, help_text="Names the one reading that may write.", max_length=64
                    ),
                ),
                ("lease_expires_at", models.DateTimeField(null=True)),
                (
                    "crashes",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Of workers, while reading this file."
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["state", "rank", "-updated_at"], name="documents_in_turn"),
                    models.Index(fields=["collection", "state"], name="documents_by_state"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("collection", "path"), name="one_document_per_path")
                ],
            },
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="chatapp.document",
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        help_text="Set only while the chunk is part of its document's current text.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="chatapp.collection",
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                (
                    "title",
                    models.TextField(help_text="The document's path, which is searched with the text."),
                ),
                ("heading", models.TextField(blank=True)),
                ("page", models.PositiveIntegerField(null=True)),
                ("first_line", models.PositiveIntegerField()),
                ("last_line", models.PositiveIntegerField()),
                ("text", models.TextField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["document", "position"], name="chunks_of_document"),
                    models.Index(fields=["collection"], name="chunks_of_collection"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Leftover",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="chatapp.document",
                    ),
                ),
                (
                    "last_chunk",
                    models.BigIntegerField(
                        help_text="Unpublished chunks up to this ID go; or all.", null=True
                    ),
                ),
                ("file", models.CharField(blank=True, max_length=200)),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="chatapp.conversation",
                    ),
                ),
                ("seq", models.BigIntegerField(help_text="The event that gave it its place.")),
                (
                    "previous",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="following",
                        to="chatapp.message",
                    ),
                ),
                (
                    "parent_message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="children",
                        to="chatapp.message",
                    ),
                ),
                (
                    "step_id",
                    models.UUIDField(
                        help_text="Shared by the text and calls of one model response.", null=True
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("user", "User"), ("assistant", "Assistant"), ("tool", "Tool")],
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("streaming", "Streaming"),
                            ("complete", "Complete"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "phase",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pre", "Pre"),
                            ("during", "During"),
                            ("post", "Post"),
                            ("complete", "Complete"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("agent", "Agent"),
                            ("team_leader", "Team leader"),
                            ("team_member", "Team member"),
                        ],
                        default="agent",
                        max_length=12,
                    ),
                ),
                ("member_name", models.CharField(blank=True, max_length=200)),
                ("content", models.TextField(blank=True)),
                ("thinking", models.TextField(blank=True)),
                ("truncated", models.BooleanField(default=False)),
                (
                    "steered",
                    models.BooleanField(
                        default=False, help_text="A user's message that joined a run under way."
                    ),
                ),
                (
                    "output",
                    models.TextField(
                        blank=True, help_text="As JSON: a structured answer, a ballot or a tally."
                    ),
                ),
                ("citations", models.TextField(blank=True, help_text="The sources that it cites, as JSON.")),
                (
                    "attachments",
                    models.TextField(blank=True, help_text="What a user's message came with, as JSON."),
                ),
                ("images", models.TextField(blank=True, help_text="A tool's, as JSON.")),
                (
                    "memo",
                    models.TextField(help_text="For its vendor alone, as signed thinking is.", null=True),
                ),
                ("redacted_at", models.DateTimeField(null=True)),
                (
                    "original_id",
                    models.UUIDField(
                        help_text="In a fork or a copy, the message that came first.", null=True
                    ),
                ),
                ("tool_name", models.CharField(blank=True, max_length=200)),
                ("tool_arguments", models.TextField(blank=True)),
                (
                    "tool_status",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("success", "Success"),
                            ("failed", "Failed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("duration_ms", models.PositiveIntegerField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("original_id__isnull", False)),
                        fields=["original_id"],
                        name="copied_messages",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="chatapp.conversation",
                    ),
                ),
                ("seq", models.BigIntegerField(help_text="How far the log went when it was opened.")),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.agent",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="children",
                        to="chatapp.session",
                    ),
                ),
                (
                    "starts_after",
                    models.ForeignKey(
                        help_text="The model sees nothing up to this message: the history was cleared there.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="chatapp.message",
                    ),
                ),
                ("summary", models.TextField(blank=True)),
                (
                    "summary_after",
                    models.ForeignKey(
                        help_text="The summary covers all up to this message.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="chatapp.message",
                    ),
                ),
                (
                    "left_out_after",
                    models.ForeignKey(
                        help_text="The last request had no room for what lies between the summary and this message.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="chatapp.message",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="chatapp.conversation",
                    ),
                ),
                (
                    "seq",
                    models.BigIntegerField(
                        help_text="The event that announced it; runs start in this order."
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        help_text="For a member's run, the call that asked.",
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="answers",
                        to="chatapp.message",
                    ),
                ),
                (
                    "after",
                    models.ForeignKey(
                        help_text="Where a retry or a continuation took over. Empty for a run that begins an answer.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="chatapp.message",
                    ),
                ),
                (
                    "root",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="descendants",
                        to="chatapp.run",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="children",
                        to="chatapp.run",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="runs",
                        to="chatapp.session",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "token",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.apitoken",
                    ),
                ),
                ("client_id", models.CharField(max_length=200, null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.agent",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.chatmodel",
                    ),
                ),
                (
                    "instructions",
                    models.TextField(blank=True, help_text="The conversation's, until the run ends."),
                ),
                ("no_tools", models.BooleanField(default=False)),
                (
                    "wishes",
                    models.TextField(
                        blank=True, help_text="The caller's tools and the like, until the run ends."
                    ),
                ),
                (
                    "history_digest",
                    models.CharField(
                        blank=True,
                        help_text="Of the messages that its caller supplied, if it did.",
                        max_length=64,
                    ),
                ),
                (
                    "steering",
                    models.BooleanField(
                        default=False, help_text="To be handed to the active run at its next step."
                    ),
                ),
                (
                    "encrypted_mcp_headers",
                    models.TextField(blank=True, help_text="The caller's own, until the run ends."),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("agent", "Agent"),
                            ("team_leader", "Team leader"),
                            ("team_member", "Team member"),
                        ],
                        default="agent",
                        max_length=12,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("completed", "Completed"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=0, help_text="Only this attempt may write.")),
                ("crashes", models.PositiveIntegerField(default=0)),
                ("lease_expires_at", models.DateTimeField(null=True)),
                (
                    "notice",
                    models.TextField(blank=True, help_text="Why the answer is slow to come, while it is."),
                ),
                ("error_code", models.CharField(blank=True, max_length=20)),
                ("error_message", models.TextField(blank=True)),
                ("agent_name", models.CharField(blank=True, max_length=200)),
                ("agent_version", models.PositiveIntegerField(null=True)),
                ("model_name", models.CharField(blank=True, max_length=200)),
                ("fallback_name", models.CharField(blank=True, max_length=200)),
                ("input_tokens", models.BigIntegerField(default=0, help_text="Its members' are included.")),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("usage_estimated", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("finished_seq", models.BigIntegerField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["conversation", "finished_seq"], name="runs_of_conversation"),
                    models.Index(
                        condition=models.Q(("finished_seq", None)), fields=["status"], name="unfinished_runs"
                    ),
                    models.Index(fields=["model_name", "conversation"], name="runs_of_model"),
                    models.Index(
                        condition=models.Q(("fallback_name__gt", "")),
                        fields=["fallback_name"],
                        name="runs_of_fallback",
                    ),
                    models.Index(
                        condition=models.Q(("status", "failed")), fields=["conversation"], name="failed_runs"
                    ),
                    models.Index(
                        condition=models.Q(("status", "cancelled")),
                        fields=["conversation"],
                        name="stopped_runs",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("parent", None), ("status__in", ["running", "waiting"])),
                        fields=("conversation",),
                        name="one_active_run",
                    ),
                    models.UniqueConstraint(fields=("user", "client_id"), name="one_run_per_client_id"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                (
                    "call",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="approval",
                        serialize=False,
                        to="chatapp.message",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="approvals",
                        to="chatapp.conversation",
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                ("for_client", models.BooleanField(default=False)),
                ("approved", models.BooleanField(null=True)),
                ("reason", models.TextField(blank=True)),
                ("decided_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("decided_at", None)), fields=["expires_at"], name="open_approvals"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "conversation_id",
                        "seq",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="chatapp.conversation",
                    ),
                ),
                ("seq", models.BigIntegerField()),
                ("frame", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to="chatapp.conversation",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="chatapp.message",
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("type", models.CharField(max_length=20)),
                ("content_type", models.CharField(help_text="As its sender states it.", max_length=200)),
                (
                    "file",
                    models.CharField(
                        help_text="Its name in the storage. Its document shares it.", max_length=200
                    ),
                ),
                ("size", models.BigIntegerField(help_text="In bytes.")),
                ("sha256", models.CharField(max_length=64)),
                (
                    "text",
                    models.TextField(
                        blank=True, help_text="All of it, or none if no model would be given it whole."
                    ),
                ),
                (
                    "inline",
                    models.BooleanField(default=False, help_text="Sent as text, whatever its name suggests."),
                ),
                (
                    "picture",
                    models.CharField(
                        blank=True, help_text="The stored copy that is fit to show.", max_length=200
                    ),
                ),
                (
                    "picture_type",
                    models.CharField(blank=True, help_text="As found by decoding it.", max_length=20),
                ),
                (
                    "path",
                    models.CharField(
                        blank=True,
                        help_text="In the conversation's collection, if it is large.",
                        max_length=500,
                    ),
                ),
                (
                    "kept_since",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Its upload, or its withdrawal."
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("message", None)),
                        fields=["kept_since"],
                        name="unsent_attachments",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="chatapp.tenant",
                    ),
                ),
                ("tenant_name", models.CharField(blank=True, max_length=50)),
                ("actor_id", models.BigIntegerField(null=True)),
                ("actor_name", models.CharField(blank=True, max_length=200)),
                ("by_superuser", models.BooleanField(default=False)),
                ("action", models.CharField(max_length=100)),
                (
                    "topic",
                    models.CharField(
                        choices=[
                            ("sign_ins", "Sign-ins"),
                            ("reading", "Reading transcripts"),
                            ("exports", "Exports"),
                            ("rights", "Users and rights"),
                            ("setup", "Agents and providers"),
                            ("approvals", "Approvals"),
                            ("conversations", "Conversations"),
                            ("other", "Other"),
                        ],
                        default="other",
                        max_length=20,
                    ),
                ),
                ("subject_type", models.CharField(blank=True, max_length=50)),
                ("subject_id", models.CharField(blank=True, max_length=64)),
                ("subject_name", models.CharField(blank=True, max_length=200)),
                ("details", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="time")),
            ],
            options={
                "verbose_name": "audit entry",
                "verbose_name_plural": "audit entries",
                "indexes": [
                    models.Index(fields=["created_at", "id"], name="audit_of_all"),
                    models.Index(fields=["topic", "created_at", "id"], name="audit_of_topic"),
                    models.Index(fields=["tenant", "created_at", "id"], name="audit_of_tenant"),
                    models.Index(
                        fields=["tenant", "topic", "created_at", "id"], name="audit_of_tenant_and_topic"
                    ),
                    models.Index(fields=["subject_id", "created_at"], name="audit_of_subject"),
                    models.Index(
                        django.db.models.functions.text.Lower("subject_name"), name="audit_by_subject_name"
                    ),
                    models.Index(
                        django.db.models.functions.text.Lower("actor_name"), name="audit_by_actor_name"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Budget",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="budgets",
                        to="chatapp.tenant",
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("user", "One user"),
                            ("each_user", "Each user"),
                            ("token", "One API token"),
                            ("guests", "All guests together"),
                            ("tenant", "The whole tenant"),
                        ],
                        default="user",
                        max_length=10,
                        verbose_name="for",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="budgets",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "token",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="budgets",
                        to="chatapp.apitoken",
                        verbose_name="API token",
                    ),
                ),
                (
                    "per",
                    models.CharField(
                        choices=[("day", "Day"), ("month", "Month")],
                        default="day",
                        help_text="Days and months begin at midnight, UTC.",
                        max_length=5,
                    ),
                ),
                (
                    "tokens",
                    models.PositiveBigIntegerField(
                        blank=True, help_text="Input and output together.", null=True
                    ),
                ),
                (
                    "cost",
                    models.DecimalField(
                        blank=True,
                        decimal_places=4,
                        help_text="In the currency of the models' prices. A model without prices costs nothing.",
                        max_digits=14,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "locked",
                    models.BooleanField(
                        default=False,
                        help_text="The tenant's staff can neither change nor remove it, only add a stricter one.",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("tenant"),
                        models.F("scope"),
                        django.db.models.functions.comparison.Coalesce(
                            "user", "token", 0, output_field=models.BigIntegerField()
                        ),
                        models.F("per"),
                        models.F("locked"),
                        name="one_budget_per_period",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("scope", "user"), ("token", None), ("user__isnull", False)),
                            models.Q(("scope", "token"), ("token__isnull", False), ("user", None)),
                            models.Q(
                                ("scope__in", ["each_user", "guests", "tenant"]),
                                ("token", None),
                                ("user", None),
                            ),
                            _connector="OR",
                        ),
                        name="budget_names_its_holder",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "per",
                        "first_day",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("account", models.CharField(help_text="Such as user:12.", max_length=30)),
                ("per", models.CharField(choices=[("day", "Day"), ("month", "Month")], max_length=5)),
                ("first_day", models.DateField()),
                ("tokens", models.BigIntegerField(default=0)),
                ("cost_nanos", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Admission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("at", models.DateTimeField()),
            ],
            options={
                "indexes": [models.Index(fields=["user", "at"], name="admissions_of_user")],
            },
        ),
        migrations.CreateModel(
            name="EmbeddingModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "provider",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="embedding_model",
                        to="chatapp.provider",
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Exactly as the provider spells it. After a change, every document is sent to it anew.",
                        max_length=200,
                    ),
                ),
                (
                    "threshold",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="The similarity, in percent, from which a passage counts as relevant. Raise it if unrelated passages do. Leave empty for the default.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="EmbeddingFault",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("reason", models.TextField()),
                ("pause_seconds", models.PositiveIntegerField()),
                ("retry_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                (
                    "chunk",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        serialize=False,
                        to="chatapp.chunk",
                    ),
                ),
                (
                    "space",
                    models.CharField(help_text="Only vectors of one space can be compared.", max_length=32),
                ),
                ("numbers", chatapp.models.embeddings.FloatsField()),
            ],
            options={
                "indexes": [models.Index(fields=["space", "chunk"], name="vectors_of_space")],
            },
        ),
        migrations.CreateModel(
            name="CaseSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("description", models.CharField(blank=True, max_length=500)),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        help_text="The set is run against it, unless another is chosen.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.agent",
                        verbose_name="usual agent",
                    ),
                ),
                (
                    "judge",
                    models.ForeignKey(
                        blank=True,
                        help_text="The model that decides the checks which ask for a judge.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.chatmodel",
                    ),
                ),
            ],
            options={
                "verbose_name": "test set",
                "ordering": ["name"],
                "constraints": [models.UniqueConstraint(fields=("tenant", "name"), name="one_set_per_name")],
            },
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
                    ),
                ),
                (
                    "case_set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cases",
                        to="chatapp.caseset",
                        verbose_name="test set",
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("instructions", models.TextField(blank=True)),
                ("history", models.JSONField(blank=True, default=list, verbose_name="earlier turns")),
                ("question", models.TextField()),
                ("checks", models.JSONField(default=list)),
                ("source_id", models.UUIDField(db_index=True, editable=False, null=True)),
                (
                    "source_messages",
                    models.JSONField(default=list, editable=False, help_text="The ids of those it copied."),
                ),
                (
                    "source_user",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="made"
                    ),
                ),
            ],
            options={
                "verbose_name": "test case",
                "constraints": [
                    models.UniqueConstraint(fields=("case_set", "name"), name="one_case_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
                    ),
                ),
                (
                    "case_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evaluations",
                        to="chatapp.caseset",
                        verbose_name="test set",
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.agent",
                    ),
                ),
                ("agent_name", models.CharField(max_length=200, verbose_name="agent")),
                ("agent_version", models.PositiveIntegerField(verbose_name="version")),
                ("member_versions", models.JSONField(default=dict, help_text="By name, at every depth.")),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("running", "Running"), ("finished", "Finished"), ("stopped", "Stopped")],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("stop_reason", models.TextField(blank=True)),
                (
                    "tended_at",
                    models.DateTimeField(help_text="When a server last looked after it.", null=True),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="started"),
                ),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("status", "running")), fields=["id"], name="running_evaluations"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="CaseResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "evaluation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="chatapp.evaluation",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="results", to="chatapp.case"
                    ),
                ),
                (
                    "case_digest",
                    models.CharField(blank=True, help_text="Of the case as it was asked.", max_length=64),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("answering", "Answering"),
                            ("checking", "Checking"),
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("error", "Error"),
                            ("stopped", "Stopped"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.conversation",
                    ),
                ),
                ("run_id", models.UUIDField(null=True)),
                ("answer_id", models.UUIDField(null=True)),
                (
                    "checks",
                    models.JSONField(
                        default=list, help_text="The case's when it was asked, then with outcomes."
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("model_name", models.CharField(blank=True, max_length=200)),
                ("tokens", models.BigIntegerField(default=0)),
                ("duration_ms", models.PositiveIntegerField(null=True)),
                (
                    "attempt",
                    models.PositiveIntegerField(
                        default=0, help_text="Only this attempt at checking may write."
                    ),
                ),
                ("lease_expires_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("evaluation", "case"), name="one_result_per_case")
                ],
            },
        ),
        migrations.CreateModel(
            name="Remarks",
            fields=[
                (
                    "conversation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="chatapp.conversation",
                    ),
                ),
                ("reasons", models.JSONField(help_text="One for each check, empty if no judge decided it.")),
            ],
        ),
        migrations.CreateModel(
            name="Feedback",
            fields=[
                (
                    "message",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="feedback",
                        serialize=False,
                        to="chatapp.message",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback",
                        to="chatapp.conversation",
                    ),
                ),
                ("rating", models.CharField(choices=[("up", "Good"), ("down", "Bad")], max_length=4)),
                (
                    "categories",
                    models.CharField(blank=True, help_text="With a space between two.", max_length=100),
                ),
                ("comment", models.TextField(blank=True)),
                (
                    "updated_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, verbose_name="given"
                    ),
                ),
            ],
            options={
                "verbose_name": "rating",
                "indexes": [
                    models.Index(
                        condition=models.Q(("rating", "up")), fields=["conversation"], name="rated_up"
                    ),
                    models.Index(
                        condition=models.Q(("rating", "down")), fields=["conversation"], name="rated_down"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="FigureChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("conversations", models.BigIntegerField(db_default=0)),
                ("answers", models.BigIntegerField(db_default=0)),
                ("failed_answers", models.BigIntegerField(db_default=0)),
                ("calls", models.BigIntegerField(db_default=0)),
                ("failed_calls", models.BigIntegerField(db_default=0)),
                ("timed_calls", models.BigIntegerField(db_default=0)),
                ("input_tokens", models.BigIntegerField(db_default=0)),
                ("output_tokens", models.BigIntegerField(db_default=0)),
                ("cost_nanos", models.BigIntegerField(db_default=0)),
                ("good_ratings", models.BigIntegerField(db_default=0)),
                ("bad_ratings", models.BigIntegerField(db_default=0)),
                ("tenant_id", models.BigIntegerField()),
                ("day", models.DateField()),
                ("agent_name", models.CharField(max_length=200)),
                ("model_name", models.CharField(max_length=200)),
                ("user_id", models.BigIntegerField(null=True)),
                ("first_token_ms", models.PositiveIntegerField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DailyFigure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("conversations", models.BigIntegerField(db_default=0)),
                ("answers", models.BigIntegerField(db_default=0)),
                ("failed_answers", models.BigIntegerField(db_default=0)),
                ("calls", models.BigIntegerField(db_default=0)),
                ("failed_calls", models.BigIntegerField(db_default=0)),
                ("timed_calls", models.BigIntegerField(db_default=0)),
                ("input_tokens", models.BigIntegerField(db_default=0)),
                ("output_tokens", models.BigIntegerField(db_default=0)),
                ("cost_nanos", models.BigIntegerField(db_default=0)),
                ("good_ratings", models.BigIntegerField(db_default=0)),
                ("bad_ratings", models.BigIntegerField(db_default=0)),
                (
                    "dimension",
                    models.CharField(
                        choices=[
                            ("total", "Total"),
                            ("agent", "Agent"),
                            ("model", "Model"),
                            ("user", "User"),
                        ],
                        max_length=5,
                    ),
                ),
                ("span", models.PositiveSmallIntegerField(help_text="So many days, from `day` on.")),
                ("day", models.DateField()),
                ("tenant_id", models.BigIntegerField()),
                ("name", models.CharField(help_text="For a user: their ID, or a constant.", max_length=200)),
                (
                    "waits",
                    models.TextField(help_text="As JSON: how many first tokens fell into each band of time."),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["name", "dimension", "span", "day"], name="figures_of_name")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("dimension", "span", "day", "tenant_id", "name"), name="one_figure_per_block"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("days", models.PositiveSmallIntegerField()),
                ("tenant_id", models.BigIntegerField()),
                ("name", models.CharField(max_length=200)),
                (
                    "lapses_on",
                    models.DateField(
                        db_index=True, help_text="By then a day of theirs may have left the period."
                    ),
                ),
                ("conversations", models.BigIntegerField()),
                ("tokens", models.BigIntegerField()),
                ("cost_nanos", models.BigIntegerField()),
                ("timed_calls", models.BigIntegerField()),
                ("failed_answers", models.BigIntegerField()),
                ("ratings", models.BigIntegerField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["tenant_id", "days", "conversations"], name="standings_by_conversations"
                    ),
                    models.Index(fields=["tenant_id", "days", "tokens"], name="standings_by_tokens"),
                    models.Index(fields=["tenant_id", "days", "cost_nanos"], name="standings_by_cost_nanos"),
                    models.Index(
                        fields=["tenant_id", "days", "timed_calls"], name="standings_by_timed_calls"
                    ),
                    models.Index(
                        fields=["tenant_id", "days", "failed_answers"], name="standings_by_failed_answers"
                    ),
                    models.Index(fields=["tenant_id", "days", "ratings"], name="standings_by_ratings"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("name", "days", "tenant_id"), name="one_standing")
                ],
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "file",
                    models.CharField(
                        blank=True, help_text="Its name in the storage, until the end.", max_length=200
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("stopped", "Stopped"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("percent", models.PositiveSmallIntegerField(default=0)),
                ("report", models.TextField(default="{}", help_text="As JSON. It also says where to go on.")),
                ("error", models.TextField(blank=True)),
                (
                    "claim",
                    models.UUIDField(help_text="Only the process that was given it may write.", null=True),
                ),
                ("lease_expires_at", models.DateTimeField(null=True)),
                ("crashes", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("finished_at", None)), fields=("user",), name="one_open_import"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Origin",
            fields=[
                (
                    "conversation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="origin",
                        serialize=False,
                        to="chatapp.conversation",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("key", models.UUIDField(help_text="The conversation's ID in the file.")),
                (
                    "inner_keys",
                    models.TextField(
                        blank=True, help_text="The IDs of its parts in the file, which an export gives back."
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("user", "key"), name="one_origin_per_key")],
            },
        ),
        migrations.CreateModel(
            name="SentPart",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "conversation_id",
                        "digest",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sent_parts",
                        to="chatapp.conversation",
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                ("previous", models.CharField(blank=True, max_length=32)),
                ("body", models.TextField(help_text="As JSON.")),
            ],
        ),
        migrations.CreateModel(
            name="SentRequest",
            fields=[
                (
                    "key",
                    models.UUIDField(
                        help_text="That of its call in the ledger.", primary_key=True, serialize=False
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sent_requests",
                        to="chatapp.conversation",
                    ),
                ),
                ("run_id", models.UUIDField(help_text="A member's own, for a member's call.")),
                ("purpose", models.CharField(max_length=10)),
                ("model_name", models.CharField(max_length=200)),
                ("sent_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "instructions",
                    models.CharField(help_text="A part's digest, as the next two are.", max_length=32),
                ),
                ("tools", models.CharField(max_length=32)),
                ("history", models.CharField(blank=True, help_text="Its last.", max_length=32)),
                ("settings", models.TextField(help_text="As JSON.")),
            ],
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("run_id", models.UUIDField(help_text="A member's own, for a member's call.", null=True)),
                ("root_run_id", models.UUIDField(help_text="The run that answers the user.", null=True)),
                ("agent_name", models.CharField(blank=True, max_length=200, verbose_name="agent")),
                ("model_name", models.CharField(max_length=200, verbose_name="model")),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("answer", "Answer"),
                            ("summary", "Summary"),
                            ("title", "Title"),
                            ("topic", "Topic check"),
                            ("judge", "Judge"),
                        ],
                        max_length=10,
                    ),
                ),
                ("is_eval", models.BooleanField(default=False, verbose_name="evaluation")),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("first_token_ms", models.PositiveIntegerField(null=True)),
                ("duration_ms", models.PositiveIntegerField(default=0)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("estimated", models.BooleanField(default=False)),
                ("error_code", models.CharField(blank=True, max_length=20)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="chatapp.tenant",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "token",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.apitoken",
                    ),
                ),
                ("conversation_id", models.UUIDField(db_index=True, null=True)),
                (
                    "cost_nanos",
                    models.BigIntegerField(default=0, help_text="In billionths of the prices' unit."),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["started_at", "id"], name="calls_by_time"),
                    models.Index(fields=["tenant", "started_at", "id"], name="calls_of_tenant"),
                    models.Index(fields=["user", "started_at", "id"], name="calls_of_user"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Reservation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("run_id", models.UUIDField(help_text="A member's own, for a member's call.", null=True)),
                ("root_run_id", models.UUIDField(help_text="The run that answers the user.", null=True)),
                ("agent_name", models.CharField(blank=True, max_length=200, verbose_name="agent")),
                ("model_name", models.CharField(max_length=200, verbose_name="model")),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("answer", "Answer"),
                            ("summary", "Summary"),
                            ("title", "Title"),
                            ("topic", "Topic check"),
                            ("judge", "Judge"),
                        ],
                        max_length=10,
                    ),
                ),
                ("is_eval", models.BooleanField(default=False, verbose_name="evaluation")),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("first_token_ms", models.PositiveIntegerField(null=True)),
                ("duration_ms", models.PositiveIntegerField(default=0)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("estimated", models.BooleanField(default=False)),
                ("error_code", models.CharField(blank=True, max_length=20)),
                ("tenant_id", models.BigIntegerField(db_index=True)),
                ("user_id", models.BigIntegerField(null=True)),
                ("token_id", models.BigIntegerField(null=True)),
                ("is_guest", models.BooleanField(default=False)),
                ("conversation_id", models.UUIDField(null=True)),
                ("input_price", models.DecimalField(decimal_places=4, default=0, max_digits=12)),
                ("output_price", models.DecimalField(decimal_places=4, default=0, max_digits=12)),
                ("output_cap", models.BigIntegerField(default=0)),
                ("waiting", models.BooleanField(default=False)),
                (
                    "expires_at",
                    models.DateTimeField(help_text="Its process puts this off for as long as it lives."),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="McpServer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mcp_servers",
                        to="chatapp.tenant",
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Its tools are called NAME__TOOL, so it cannot be changed later.",
                        max_length=32,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9]+([-_][A-Za-z0-9]+)*\\Z",
                                "Use letters and digits, with single hyphens or underscores between them.",
                            )
                        ],
                    ),
                ),
                (
                    "url",
                    models.CharField(
                        blank=True,
                        help_text="Of a streamable HTTP server. It often ends in /mcp.",
                        max_length=500,
                        verbose_name="address",
                    ),
                ),
                (
                    "allow_private",
                    models.BooleanField(
                        default=False,
                        help_text="Needed for a server on this machine or in your own network. Only a superuser may set it.",
                        verbose_name="allow a private address",
                    ),
                ),
                (
                    "command",
                    models.CharField(
                        blank=True,
                        help_text="In place of an address: a program that speaks MCP on stdio, with its arguments. It runs on this machine, with chatapp's own rights. Quotes work as in a shell; nothing is expanded.",
                        max_length=2000,
                    ),
                ),
                ("encrypted_secrets", models.TextField(blank=True, editable=False)),
                (
                    "call_seconds",
                    models.PositiveIntegerField(
                        default=60,
                        help_text="In seconds.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3600),
                        ],
                        verbose_name="time limit for a call",
                    ),
                ),
                (
                    "needs_approval",
                    models.BooleanField(
                        default=True,
                        help_text="Switched off, all its tools run without asking, those that it adds later too.",
                        verbose_name="calls need approval",
                    ),
                ),
                ("trusted_tools", models.JSONField(blank=True, default=list)),
                ("tools", models.JSONField(default=list, editable=False)),
                ("listed_at", models.DateTimeField(editable=False, null=True, verbose_name="tools listed")),
            ],
            options={
                "verbose_name": "MCP server",
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("tenant", "name"), name="one_mcp_server_per_name"),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("url", ""), models.Q(("command", ""), _negated=True)),
                            models.Q(models.Q(("url", ""), _negated=True), ("command", "")),
                            _connector="OR",
                        ),
                        name="mcp_address_or_command",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="AllowedOrigin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="allowed_origins",
                        to="chatapp.tenant",
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        help_text="Scheme, host and port, without a path: https://app.example.org or http://localhost:5173.",
                        max_length=300,
                    ),
                ),
            ],
            options={
                "ordering": ["origin"],
                "constraints": [
                    models.UniqueConstraint(fields=("origin", "tenant"), name="one_row_per_origin")
                ],
            },
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "key",
                    models.CharField(
                        default=chatapp.models.shares.new_key, editable=False, max_length=40, unique=True
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="chatapp.conversation",
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=200)),
                (
                    "audience",
                    models.CharField(
                        choices=[("tenant", "Your organisation"), ("public", "Anyone with the link")],
                        default="tenant",
                        max_length=10,
                    ),
                ),
                ("with_instructions", models.BooleanField(default=False)),
                ("with_thinking", models.BooleanField(default=False)),
                ("with_tools", models.BooleanField(default=False)),
                ("message_count", models.PositiveIntegerField(default=0, verbose_name="messages")),
                ("chars", models.PositiveIntegerField(default=0, help_text="The length of its record.")),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="shared"),
                ),
                (
                    "record",
                    models.TextField(
                        editable=False, help_text="As JSON: all that a reader gets of the messages."
                    ),
                ),
            ],
            options={
                "verbose_name": "shared link",
                "ordering": ["-created_at", "-id"],
                "indexes": [models.Index(fields=["created_at", "id"], name="shares_by_time")],
            },
        ),
        migrations.CreateModel(
            name="ShieldHit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="chatapp.tenant",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        help_text="None if nothing was stored.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="chatapp.conversation",
                    ),
                ),
                ("agent_name", models.CharField(max_length=200, verbose_name="agent")),
                ("rule", models.CharField(max_length=200)),
                ("place", models.CharField(max_length=20, verbose_name="found in")),
                ("count", models.PositiveIntegerField(default=1)),
                (
                    "failed",
                    models.BooleanField(default=False, help_text="The check itself could not be made."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="when")),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["tenant", "-id"], name="hits_of_tenant")],
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
                    ),
                ),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="e-mail address")),
                (
                    "role",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("administrator", "Administrator"),
                            ("support", "Support"),
                            ("analyst", "Analyst"),
                        ],
                        max_length=20,
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "made_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "used_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="made")),
                ("expires_at", models.DateTimeField(verbose_name="expires")),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
                ("groups", models.ManyToManyField(blank=True, related_name="+", to="chatapp.group")),
            ],
        ),
        migrations.CreateModel(
            name="IdentityProvider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="chatapp.tenant",
                    ),
                ),
                ("key", models.CharField(default=chatapp.models.signin.new_key, max_length=16, unique=True)),
                ("name", models.CharField(max_length=200)),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("issuer", models.CharField(max_length=500, verbose_name="address")),
                ("allow_private", models.BooleanField(default=False, verbose_name="allow a private address")),
                ("client_id", models.CharField(max_length=500, verbose_name="client ID")),
                ("encrypted_secret", models.TextField(blank=True, editable=False)),
                (
                    "secret_method",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "As the provider offers"),
                            ("client_secret_basic", "In a header (client_secret_basic)"),
                            ("client_secret_post", "In the body (client_secret_post)"),
                        ],
                        max_length=30,
                        verbose_name="how the secret is sent",
                    ),
                ),
                ("scopes", models.CharField(default="openid profile email", max_length=500)),
                (
                    "creates_accounts",
                    models.BooleanField(default=True, verbose_name="make accounts for new people"),
                ),
                ("required_claim", models.CharField(blank=True, max_length=200)),
                ("required_values", models.TextField(blank=True, max_length=20000)),
                ("groups_claim", models.CharField(blank=True, max_length=200)),
                ("group_names", models.TextField(blank=True, max_length=20000)),
                ("tenant_claim", models.CharField(blank=True, max_length=200)),
                ("tenant_names", models.TextField(blank=True, max_length=20000)),
            ],
            options={
                "verbose_name": "sign-on provider",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identities",
                        to="chatapp.identityprovider",
                    ),
                ),
                ("subject", models.CharField(max_length=255)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identities",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("groups", models.ManyToManyField(related_name="+", to="chatapp.group")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("provider", "subject", "tenant"), name="one_user_per_subject"
                    ),
                    models.UniqueConstraint(fields=("provider", "user"), name="one_subject_per_user"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=64)),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="chatapp.conversation",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="sources",
                        to="chatapp.message",
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(help_text="What a citation says. The same in each turn."),
                ),
                ("key", models.CharField(help_text="A digest of its place and text.", max_length=32)),
                ("collection_id", models.UUIDField(null=True)),
                ("document_id", models.UUIDField(null=True)),
                ("path", models.TextField()),
                ("heading", models.TextField(blank=True)),
                ("page", models.PositiveIntegerField(null=True)),
                ("first_line", models.PositiveIntegerField()),
                ("last_line", models.PositiveIntegerField()),
                ("text", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("question", "number"), name="one_source_per_number")
                ],
            },
        ),
        migrations.CreateModel(
            name="Gap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gaps",
                        to="chatapp.conversation",
                    ),
                ),
                ("agent_name", models.CharField(max_length=200, verbose_name="agent")),
                ("question", models.TextField()),
                ("topics", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="asked")),
            ],
            options={
                "verbose_name": "gap in the documents",
                "verbose_name_plural": "gaps in the documents",
                "ordering": ["-created_at"],
                "indexes": [models.Index(fields=["created_at", "id"], name="gaps_by_time")],
            },
        ),
        migrations.CreateModel(
            name="AgentVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="chatapp.agent",
                    ),
                ),
                ("number", models.PositiveIntegerField(verbose_name="version")),
                ("snapshot", models.TextField(help_text="The agent's fields and members, as JSON.")),
                (
                    "changed",
                    models.JSONField(
                        default=list, help_text="The fields that differ from the version before."
                    ),
                ),
                ("note", models.CharField(max_length=200, verbose_name="how")),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="by",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="made")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("agent", "number"), name="one_version_per_number")
                ],
            },
        ),
        migrations.CreateModel(
            name="SearchService",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        blank=True,
                        help_text="A shared service is used by every tenant that has none of its own.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="search_services",
                        to="chatapp.tenant",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("searxng", "SearXNG"), ("brave", "Brave Search")],
                        default="searxng",
                        max_length=20,
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Of your SearXNG, such as https://search.example.org. Leave empty for Brave.",
                        max_length=500,
                        verbose_name="address",
                    ),
                ),
                ("encrypted_api_key", models.TextField(blank=True, editable=False)),
                (
                    "allow_private",
                    models.BooleanField(
                        default=False,
                        help_text="Needed for a service on this machine or in your own network. Only a superuser may set it.",
                        verbose_name="allow a private address",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.comparison.Coalesce(
                            "tenant", 0, output_field=models.BigIntegerField()
                        ),
                        name="one_search_service",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="AllowedHost",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        blank=True,
                        help_text="Every user of this tenant can then read the host's pages, through an agent.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="allowed_hosts",
                        to="chatapp.tenant",
                    ),
                ),
                (
                    "host",
                    models.CharField(
                        help_text="A name or IP address, such as wiki.internal. Add the port unless it is 80 for http or 443 for https: wiki.internal:8080.",
                        max_length=260,
                    ),
                ),
            ],
            options={
                "ordering": ["host"],
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="collections",
            field=models.ManyToManyField(
                blank=True,
                help_text="Those that the asking user may read count.",
                related_name="agents",
                to="chatapp.collection",
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="head",
            field=models.ForeignKey(
                help_text="The end of the current branch.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="chatapp.message",
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="messages",
                to="chatapp.run",
            ),
        ),
    ]
