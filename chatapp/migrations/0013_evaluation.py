import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chatapp", "0012_figures"),
    ]

    operations = [
        migrations.CreateModel(
            name="AgentVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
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
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="made")),
            ],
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
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="made"
                    ),
                ),
            ],
            options={
                "verbose_name": "test case",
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
                ("name", models.CharField(max_length=200)),
                ("description", models.CharField(blank=True, max_length=500)),
            ],
            options={
                "verbose_name": "test set",
                "ordering": ["name"],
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
                ("agent_name", models.CharField(max_length=200, verbose_name="agent")),
                ("agent_version", models.PositiveIntegerField(verbose_name="version")),
                ("member_versions", models.JSONField(default=dict, help_text="By name, at every depth.")),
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
        migrations.AddField(
            model_name="agentversion",
            name="agent",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="versions",
                to="chatapp.agent",
            ),
        ),
        migrations.AddField(
            model_name="agentversion",
            name="author",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
                verbose_name="by",
            ),
        ),
        migrations.AddField(
            model_name="agentversion",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="source_user",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
            ),
        ),
        migrations.AddField(
            model_name="caseresult",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="results", to="chatapp.case"
            ),
        ),
        migrations.AddField(
            model_name="caseresult",
            name="conversation",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="chatapp.conversation",
            ),
        ),
        migrations.AddField(
            model_name="caseset",
            name="agent",
            field=models.ForeignKey(
                blank=True,
                help_text="The set is run against it, unless another is chosen.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="chatapp.agent",
                verbose_name="usual agent",
            ),
        ),
        migrations.AddField(
            model_name="caseset",
            name="judge",
            field=models.ForeignKey(
                blank=True,
                help_text="The model that decides the checks which ask for a judge.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="chatapp.chatmodel",
            ),
        ),
        migrations.AddField(
            model_name="caseset",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="case_set",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="cases",
                to="chatapp.caseset",
                verbose_name="test set",
            ),
        ),
        migrations.AddField(
            model_name="evaluation",
            name="agent",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="chatapp.agent"
            ),
        ),
        migrations.AddField(
            model_name="evaluation",
            name="case_set",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="evaluations",
                to="chatapp.caseset",
                verbose_name="test set",
            ),
        ),
        migrations.AddField(
            model_name="evaluation",
            name="started_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="evaluation",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
            ),
        ),
        migrations.AddField(
            model_name="caseresult",
            name="evaluation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="results",
                to="chatapp.evaluation",
            ),
        ),
        migrations.AddConstraint(
            model_name="agentversion",
            constraint=models.UniqueConstraint(fields=("agent", "number"), name="one_version_per_number"),
        ),
        migrations.AddConstraint(
            model_name="caseset",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="one_set_per_name"),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(fields=("case_set", "name"), name="one_case_per_name"),
        ),
        migrations.AddIndex(
            model_name="evaluation",
            index=models.Index(
                condition=models.Q(("status", "running")), fields=["id"], name="running_evaluations"
            ),
        ),
        migrations.AddConstraint(
            model_name="caseresult",
            constraint=models.UniqueConstraint(fields=("evaluation", "case"), name="one_result_per_case"),
        ),
    ]
