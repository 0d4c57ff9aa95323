from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0003_message_index")]
    operations = [
        migrations.AddField(
            model_name="approval",
            name="for_client",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="message",
            name="memo",
            field=models.TextField(help_text="For its vendor alone, as signed thinking is.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="history_digest",
            field=models.CharField(
                blank=True, help_text="Of the messages that its caller supplied, if it did.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="wishes",
            field=models.TextField(
                blank=True, help_text="The caller's tools and the like, until the run ends."
            ),
        ),
    ]
