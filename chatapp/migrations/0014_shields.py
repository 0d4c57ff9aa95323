import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chatapp", "0013_evaluation"),
    ]

    operations = [
        migrations.CreateModel(
            name="ShieldHit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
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
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="chatapp.tenant",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["tenant", "-id"], name="hits_of_tenant")],
            },
        ),
    ]
