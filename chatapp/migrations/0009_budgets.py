import django.core.validators
import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
import uuid
from collections import Counter
from itertools import islice
from typing import Any
from django.conf import settings
from django.db import migrations, models


def enter_earlier_runs(apps: Any, schema_editor: object) -> None:
    """One row a run, without cost, so that no usage is lost. A leader's comes after its members'."""
    Run, ModelCall, Tally = (apps.get_model("chatapp", name) for name in ("Run", "ModelCall", "Tally"))
    # One that was never attempted was withdrawn, or came with a copied or imported conversation.
    runs = Run.objects.filter(models.Q(attempt__gt=0) | models.Q(root__attempt__gt=0)).annotate(
        tenant_id=models.F("conversation__tenant"),
        is_eval=models.F("conversation__is_eval"),
        members_read=models.Sum("children__input_tokens", default=0),
        members_wrote=models.Sum("children__output_tokens", default=0),
    )
    calls = (
        ModelCall(
            tenant_id=run.tenant_id,
            user_id=run.user_id,
            conversation_id=run.conversation_id,
            run_id=run.id,
            root_run_id=run.root_id or run.id,
            agent_name=run.agent_name,
            model_name=run.fallback_name or run.model_name,
            purpose="answer",
            is_eval=run.is_eval,
            started_at=run.created_at,
            input_tokens=max(run.input_tokens - run.members_read, 0),
            output_tokens=max(run.output_tokens - run.members_wrote, 0),
            estimated=run.usage_estimated,
            error_code="cancelled" if run.status == "cancelled" else run.error_code,
        )
        for some in (runs.exclude(parent=None), runs.filter(parent=None))
        for run in some.iterator()
    )
    this_month, tallies = django.utils.timezone.now().date().replace(day=1), Counter[tuple[str, str, object]]()
    while batch := list(islice(calls, 1000)):
        for call in ModelCall.objects.bulk_create(batch):
            if (day := call.started_at.date()) >= this_month:
                for account in (f"user:{call.user_id}", f"tenant:{call.tenant_id}"):
                    tallies[account, "day", day] += call.input_tokens + call.output_tokens
                    tallies[account, "month", this_month] += call.input_tokens + call.output_tokens
    Tally.objects.bulk_create(
        (
            Tally(account=name, per=per, first_day=day, tokens=sum)
            for (name, per, day), sum in tallies.items()
        ),
        batch_size=1000,
    )


class Migration(migrations.Migration):
    dependencies = [
        ("chatapp", "0008_organisations"),
    ]

    operations = [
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
            ],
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
            ],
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
        migrations.AddField(
            model_name="admission",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="budget",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="budgets", to="chatapp.tenant"
            ),
        ),
        migrations.AddField(
            model_name="budget",
            name="token",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="budgets",
                to="chatapp.apitoken",
                verbose_name="API token",
            ),
        ),
        migrations.AddField(
            model_name="budget",
            name="user",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="budgets",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="chatapp.tenant",
            ),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="token",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="chatapp.apitoken",
            ),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddIndex(
            model_name="admission",
            index=models.Index(fields=["user", "at"], name="admissions_of_user"),
        ),
        migrations.AddConstraint(
            model_name="budget",
            constraint=models.UniqueConstraint(
                models.F("tenant"),
                models.F("scope"),
                django.db.models.functions.comparison.Coalesce(
                    "user", "token", 0, output_field=models.BigIntegerField()
                ),
                models.F("per"),
                models.F("locked"),
                name="one_budget_per_period",
            ),
        ),
        migrations.AddConstraint(
            model_name="budget",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("scope", "user"), ("token", None), ("user__isnull", False)),
                    models.Q(("scope", "token"), ("token__isnull", False), ("user", None)),
                    models.Q(
                        ("scope__in", ["each_user", "guests", "tenant"]), ("token", None), ("user", None)
                    ),
                    _connector="OR",
                ),
                name="budget_names_its_holder",
            ),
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
        migrations.RunPython(enter_earlier_runs, migrations.RunPython.noop),
    ]
