import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def index_again(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """The entries lack the terms that staff search by. The server makes them anew in the background."""
    if editor.connection.vendor == "sqlite":
        editor.execute("DELETE FROM chatapp_entry_terms")
    editor.execute("UPDATE chatapp_entry SET waiting = true WHERE NOT waiting")


class Migration(migrations.Migration):
    dependencies = [
        ("chatapp", "0010_signin"),
    ]

    operations = [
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
        migrations.AddField(
            model_name="message",
            name="original_id",
            field=models.UUIDField(help_text="In a fork or a copy, the message that came first.", null=True),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["agent", "-updated_at", "-id"], name="conversations_of_agent"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("flagged_at__isnull", False)),
                fields=["tenant", "-updated_at", "-id"],
                name="tenants_flagged",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("locked_at__isnull", False)),
                fields=["tenant", "-updated_at", "-id"],
                name="tenants_locked",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("is_eval", True)),
                fields=["tenant", "-updated_at", "-id"],
                name="tenants_evals",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("archived", True)),
                fields=["tenant", "-updated_at", "-id"],
                name="tenants_archived",
            ),
        ),
        migrations.AddIndex(
            model_name="feedback",
            index=models.Index(
                condition=models.Q(("rating", "up")), fields=["conversation"], name="rated_up"
            ),
        ),
        migrations.AddIndex(
            model_name="feedback",
            index=models.Index(
                condition=models.Q(("rating", "down")), fields=["conversation"], name="rated_down"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("original_id__isnull", False)),
                fields=["original_id"],
                name="copied_messages",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["model_name", "conversation"], name="runs_of_model"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("fallback_name__gt", "")),
                fields=["fallback_name"],
                name="runs_of_fallback",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("status", "failed")), fields=["conversation"], name="failed_runs"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("status", "cancelled")), fields=["conversation"], name="stopped_runs"
            ),
        ),
        migrations.AddField(
            model_name="sentrequest",
            name="conversation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sent_requests",
                to="chatapp.conversation",
            ),
        ),
        migrations.RunPython(index_again, migrations.RunPython.noop),
    ]
