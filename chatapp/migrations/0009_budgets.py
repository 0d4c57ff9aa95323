import django.db.models.deletion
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
                        choices=[("day", "Day"), ("month", "Month")], default="day", max_length=5
                    ),
                ),
                ("tokens", models.PositiveBigIntegerField(blank=True, null=True)),
                ("cost", models.DecimalField(blank=True, decimal_places=4, max_digits=14, null=True)),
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
                ("key", models.UUIDField(default=uuid.uuid4, editable=False)),
                ("conversation_id", models.UUIDField(db_index=True, null=True)),
                ("run_id", models.UUIDField(help_text="A member's own, for a member's call.", null=True)),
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
                (
                    "cost_nanos",
                    models.BigIntegerField(default=0, help_text="In billionths of the prices' unit."),
                ),
                ("error_code", models.CharField(blank=True, max_length=20)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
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
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
    ]
