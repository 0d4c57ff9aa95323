import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chatapp", "0007_vendors"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="groups",
            field=models.ManyToManyField(blank=True, related_name="agents", to="chatapp.group"),
        ),
        migrations.AddField(
            model_name="agent",
            name="public",
            field=models.BooleanField(
                default=False, help_text="Guests may use it, if the tenant has guests."
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="redact",
            field=models.JSONField(blank=True, default=list, help_text="Kinds of text to remove."),
        ),
        migrations.AddField(
            model_name="agent",
            name="redact_patterns",
            field=models.JSONField(blank=True, default=list, help_text="Regular expressions to remove."),
        ),
        migrations.AddField(
            model_name="agent",
            name="restricted",
            field=models.BooleanField(
                default=False, help_text="Only administrators and these groups may use it."
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="topic",
            field=models.TextField(
                blank=True,
                help_text="What questions must be about. Leave empty to allow all.",
                max_length=2000,
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="topic_fails_open",
            field=models.BooleanField(
                default=False,
                help_text="If not, the run fails with it.",
                verbose_name="answer if the check fails",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="topic_model",
            field=models.ForeignKey(
                blank=True,
                help_text="Checks the topic.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="chatapp.chatmodel",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="topic_reply",
            field=models.TextField(blank=True, max_length=2000, verbose_name="reply when off topic"),
        ),
        migrations.AddField(
            model_name="agent",
            name="version",
            field=models.PositiveIntegerField(
                default=0, editable=False, help_text="Its latest that is kept."
            ),
        ),
        migrations.AddField(
            model_name="chatmodel",
            name="groups",
            field=models.ManyToManyField(blank=True, related_name="chat_models", to="chatapp.group"),
        ),
        migrations.AddField(
            model_name="chatmodel",
            name="restricted",
            field=models.BooleanField(
                default=False, help_text="Only administrators and these groups may use it."
            ),
        ),
        migrations.AddField(
            model_name="collection",
            name="public",
            field=models.BooleanField(
                default=False, help_text="Guests may read it, if the tenant has guests."
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="flag_note",
            field=models.TextField(help_text="For staff alone.", null=True),
        ),
        migrations.AddField(
            model_name="conversation",
            name="flagged_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="conversation",
            name="locked_at",
            field=models.DateTimeField(help_text="Staff have closed it to further messages.", null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="redacted_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="agent_version",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="token",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="chatapp.apitoken",
            ),
        ),
        migrations.AddField(
            model_name="tenant",
            name="allows_guests",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Visitors may use public agents without an account, within the guests' budget.",
                verbose_name="guests",
            ),
        ),
        migrations.AddField(
            model_name="tenant",
            name="legal_hold",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="While it is on, no conversation or user is erased.",
            ),
        ),
        migrations.AddField(
            model_name="tenant",
            name="messages_per_minute",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="Per user.",
                null=True,
                validators=[django.core.validators.MinValueValidator(1)],
                verbose_name="messages a minute",
            ),
        ),
        migrations.AddField(
            model_name="tenant",
            name="open_signup",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="If not, people need an invitation.",
                verbose_name="anyone may sign up",
            ),
        ),
        migrations.AddField(
            model_name="tenant",
            name="retention_days",
            field=models.PositiveIntegerField(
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
        migrations.AddField(
            model_name="tenant",
            name="runs_at_once",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="Per user.",
                null=True,
                validators=[django.core.validators.MinValueValidator(1)],
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="is_guest",
            field=models.BooleanField(db_default=False, default=False, editable=False, verbose_name="guest"),
        ),
        migrations.AddField(
            model_name="user",
            name="role",
            field=models.CharField(
                choices=[("administrator", "Administrator"), ("support", "Support"), ("analyst", "Analyst")],
                default="administrator",
                help_text="It counts only for staff.",
                max_length=20,
            ),
        ),
    ]
