import django.core.validators
import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chatapp", "0008_organisations"),
    ]

    operations = [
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
                ("conversation_id", models.UUIDField(db_index=True, null=True)),
                (
                    "cost_nanos",
                    models.BigIntegerField(default=0, help_text="In billionths of the prices' unit."),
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
                    "token",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="chatapp.apitoken",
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
                ("at", models.DateTimeField()),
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
            options={
                "indexes": [models.Index(fields=["user", "at"], name="admissions_of_user")],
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
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="budgets",
                        to="chatapp.tenant",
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
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="budgets",
                        to=settings.AUTH_USER_MODEL,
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
        migrations.AddIndex(
            model_name="modelcall",
            index=models.Index(fields=["started_at", "id"], name="calls_by_time"),
        ),
        migrations.AddIndex(
            model_name="modelcall",
            index=models.Index(fields=["tenant", "started_at", "id"], name="calls_of_tenant"),
        ),
        migrations.AddIndex(
            model_name="modelcall",
            index=models.Index(fields=["user", "started_at", "id"], name="calls_of_user"),
        ),
    ]
