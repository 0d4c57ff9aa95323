import uuid

import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import chatapp.models.accounts
import chatapp.models.embeddings
import chatapp.models.shares


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="ChatModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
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
                    "selectable",
                    models.BooleanField(
                        default=True,
                        help_text="If not, only agents that are set to it use it.",
                        verbose_name="users may choose it",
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
            ],
            options={
                "verbose_name": "model",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("title", models.CharField(blank=True, max_length=200)),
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
            name="Provider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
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
            },
        ),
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
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="users", to="chatapp.tenant"
                    ),
                ),
            ],
            options={
                "ordering": ["username"],
            },
            managers=[
                ("objects", chatapp.models.accounts.UserManager()),
            ],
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
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("last_used_at", models.DateTimeField(editable=False, null=True)),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "API token",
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
                    "owner",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="collections",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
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
                    "model",
                    models.ForeignKey(
                        blank=True,
                        help_text="Leave empty for the default model.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="chatapp.chatmodel",
                    ),
                ),
                (
                    "collections",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Those that the asking user may read count.",
                        related_name="agents",
                        to="chatapp.collection",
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
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("seq", models.BigIntegerField(help_text="The event that gave it its place.")),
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
                    "previous",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="following",
                        to="chatapp.message",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="chatapp.conversation",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="conversation",
            name="agent",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="conversations",
                to="chatapp.agent",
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
            model_name="conversation",
            name="model",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="chatapp.chatmodel",
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="conversations",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="collection",
            name="conversation",
            field=models.OneToOneField(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="collection",
                to="chatapp.conversation",
            ),
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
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
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="chatapp.collection",
                    ),
                ),
            ],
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
                (
                    "document",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="chatapp.document",
                    ),
                ),
            ],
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
                ("seq", models.BigIntegerField()),
                ("frame", models.TextField()),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="chatapp.conversation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=80)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="folders",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="conversation",
            name="folder",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="conversations",
                to="chatapp.folder",
            ),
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
                ("agent_name", models.CharField(max_length=200, verbose_name="agent")),
                ("question", models.TextField()),
                ("topics", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="asked")),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gaps",
                        to="chatapp.conversation",
                    ),
                ),
            ],
            options={
                "verbose_name": "gap in the documents",
                "verbose_name_plural": "gaps in the documents",
                "ordering": ["-created_at"],
            },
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
                ("name", models.CharField(max_length=200)),
                (
                    "members",
                    models.ManyToManyField(blank=True, related_name="member_of", to=settings.AUTH_USER_MODEL),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="groups",
                        to="chatapp.tenant",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="collection",
            name="groups",
            field=models.ManyToManyField(blank=True, related_name="collections", to="chatapp.group"),
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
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
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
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
                    "last_chunk",
                    models.BigIntegerField(
                        help_text="Unpublished chunks up to this ID go; or all.", null=True
                    ),
                ),
                ("file", models.CharField(blank=True, max_length=200)),
                (
                    "document",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="chatapp.document",
                    ),
                ),
            ],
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
                ("position", models.PositiveSmallIntegerField(default=0)),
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
            ],
            options={
                "ordering": ["position", "pk"],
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
                (
                    "provider",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="embedding_model",
                        to="chatapp.provider",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="chatmodel",
            name="provider",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="chat_models", to="chatapp.provider"
            ),
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "seq",
                    models.BigIntegerField(
                        help_text="The event that announced it; runs start in this order."
                    ),
                ),
                ("client_id", models.CharField(max_length=200, null=True)),
                (
                    "instructions",
                    models.TextField(blank=True, help_text="The conversation's, until the run ends."),
                ),
                ("no_tools", models.BooleanField(default=False)),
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
                ("model_name", models.CharField(blank=True, max_length=200)),
                ("fallback_name", models.CharField(blank=True, max_length=200)),
                ("input_tokens", models.BigIntegerField(default=0, help_text="Its members' are included.")),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("usage_estimated", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("finished_seq", models.BigIntegerField(null=True)),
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
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.agent",
                    ),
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
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.chatmodel",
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
                    "question",
                    models.ForeignKey(
                        help_text="For a member's run, the call that asked.",
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="answers",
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
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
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
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("seq", models.BigIntegerField(help_text="How far the log went when it was opened.")),
                ("summary", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="chatapp.conversation",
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
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="session",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="runs",
                to="chatapp.session",
            ),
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
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="chatapp.conversation",
                    ),
                ),
            ],
            options={
                "verbose_name": "shared link",
                "ordering": ["-created_at", "-id"],
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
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
            ],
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
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="provider",
            name="tenant",
            field=models.ForeignKey(
                blank=True,
                help_text="Leave empty to offer its models to every tenant.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="providers",
                to="chatapp.tenant",
            ),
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
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mcp_servers",
                        to="chatapp.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "MCP server",
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="conversation",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="conversations",
                to="chatapp.tenant",
            ),
        ),
        migrations.AddField(
            model_name="collection",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="collections", to="chatapp.tenant"
            ),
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
                    "host",
                    models.CharField(
                        help_text="A name or IP address, such as wiki.internal. Add the port unless it is 80 for http or 443 for https: wiki.internal:8080.",
                        max_length=260,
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
            ],
            options={
                "ordering": ["host"],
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
                ("expires_at", models.DateTimeField()),
                ("approved", models.BooleanField(null=True)),
                ("reason", models.TextField(blank=True)),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="approvals",
                        to="chatapp.conversation",
                    ),
                ),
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
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback",
                        to="chatapp.conversation",
                    ),
                ),
            ],
            options={
                "verbose_name": "rating",
            },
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
                ("key", models.UUIDField(help_text="The conversation's ID in the file.")),
                (
                    "inner_keys",
                    models.TextField(
                        blank=True, help_text="The IDs of its parts in the file, which an export gives back."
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
            ],
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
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
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="chatapp.message",
                    ),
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
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["state", "rank", "-updated_at"], name="documents_in_turn"),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["collection", "state"], name="documents_by_state"),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("collection", "path"), name="one_document_per_path"),
        ),
        migrations.AddIndex(
            model_name="chunk",
            index=models.Index(fields=["document", "position"], name="chunks_of_document"),
        ),
        migrations.AddIndex(
            model_name="chunk",
            index=models.Index(fields=["collection"], name="chunks_of_collection"),
        ),
        migrations.AddConstraint(
            model_name="folder",
            constraint=models.UniqueConstraint(fields=("user", "name"), name="one_folder_per_name"),
        ),
        migrations.AddConstraint(
            model_name="import",
            constraint=models.UniqueConstraint(
                condition=models.Q(("finished_at", None)), fields=("user",), name="one_open_import"
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("agent", "member"), name="one_seat_per_member"),
        ),
        migrations.AddConstraint(
            model_name="chatmodel",
            constraint=models.UniqueConstraint(fields=("provider", "name"), name="one_model_per_name"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["conversation", "finished_seq"], name="runs_of_conversation"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("finished_seq", None)), fields=["status"], name="unfinished_runs"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("parent", None), ("status__in", ["running", "waiting"])),
                fields=("conversation",),
                name="one_active_run",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("user", "client_id"), name="one_run_per_client_id"),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(fields=("question", "number"), name="one_source_per_number"),
        ),
        migrations.AddConstraint(
            model_name="searchservice",
            constraint=models.UniqueConstraint(
                django.db.models.functions.comparison.Coalesce(
                    "tenant", 0, output_field=models.BigIntegerField()
                ),
                name="one_search_service",
            ),
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind__in", ["environment", "built_in"])),
                fields=("kind",),
                name="one_managed_provider",
            ),
        ),
        migrations.AddConstraint(
            model_name="mcpserver",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="one_mcp_server_per_name"),
        ),
        migrations.AddConstraint(
            model_name="mcpserver",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("url", ""), models.Q(("command", ""), _negated=True)),
                    models.Q(models.Q(("url", ""), _negated=True), ("command", "")),
                    _connector="OR",
                ),
                name="mcp_address_or_command",
            ),
        ),
        migrations.AddConstraint(
            model_name="group",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="one_group_per_name"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["user", "-updated_at", "-id"], name="conversations_of_user"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["tenant", "-updated_at"], name="conversations_of_tenant"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["-updated_at", "-id"], name="conversations_of_all"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(
                    ("archived", False), ("folder", None), ("is_eval", False), ("pinned", False)
                ),
                fields=["user", "-updated_at", "-id"],
                name="conversations_recent",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("archived", False), ("pinned", True)),
                fields=["user", "-updated_at", "-id"],
                name="conversations_pinned",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("archived", True)),
                fields=["user", "-updated_at", "-id"],
                name="conversations_archived",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("folder__isnull", False)),
                fields=["folder", "-updated_at", "-id"],
                name="conversations_in_folder",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("running", True), ("unread", True), _connector="OR"),
                fields=["folder", "waiting", "running", "unread"],
                name="conversations_lively",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("title_due", True)), fields=["updated_at"], name="conversations_to_title"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("deleted_at__isnull", False)),
                fields=["deleted_at"],
                name="conversations_deleted",
            ),
        ),
        migrations.AddConstraint(
            model_name="collection",
            constraint=models.UniqueConstraint(
                condition=models.Q(("owner", None)),
                fields=("tenant", "name"),
                name="one_shared_collection_per_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="collection",
            constraint=models.UniqueConstraint(
                condition=models.Q(("conversation", None)),
                fields=("owner", "name"),
                name="one_own_collection_per_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="one_agent_per_name"),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(
                condition=models.Q(("external_id", ""), _negated=True),
                fields=("tenant", "external_id"),
                name="one_user_per_external_id",
            ),
        ),
        migrations.AddIndex(
            model_name="approval",
            index=models.Index(
                condition=models.Q(("decided_at", None)), fields=["expires_at"], name="open_approvals"
            ),
        ),
        migrations.AddConstraint(
            model_name="origin",
            constraint=models.UniqueConstraint(fields=("user", "key"), name="one_origin_per_key"),
        ),
    ]
