from django.db import migrations, models

import chatapp.providers.vendors


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0006_allowed_origins")]
    operations = [
        migrations.AddField(
            model_name="provider",
            name="vendor",
            field=models.CharField(
                blank=True,
                choices=chatapp.providers.vendors.choices,
                default="",
                help_text="It decides which API is spoken, and how the key is sent.",
                max_length=30,
            ),
        ),
        migrations.AddField(
            model_name="chatmodel",
            name="thinking",
            field=models.CharField(
                blank=True,
                choices=[
                    ("", "As the model does by itself"),
                    ("none", "Off, or as little as it allows"),
                    ("low", "Low"),
                    ("medium", "Medium"),
                    ("high", "High"),
                ],
                default="",
                help_text="More gives better answers to hard questions, later and at a higher price. A model that cannot think ignores it.",
                max_length=10,
            ),
        ),
    ]
