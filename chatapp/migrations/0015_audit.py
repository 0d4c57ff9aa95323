import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chatapp", "0014_shields"),
    ]

    operations = [
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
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
            },
        ),
        migrations.AddField(
            model_name="auditentry",
            name="tenant",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="chatapp.tenant",
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["created_at", "id"], name="audit_of_all"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["topic", "created_at", "id"], name="audit_of_topic"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["tenant", "created_at", "id"], name="audit_of_tenant"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                fields=["tenant", "topic", "created_at", "id"], name="audit_of_tenant_and_topic"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["subject_id", "created_at"], name="audit_of_subject"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                django.db.models.functions.text.Lower("subject_name"), name="audit_by_subject_name"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                django.db.models.functions.text.Lower("actor_name"), name="audit_by_actor_name"
            ),
        ),
    ]
