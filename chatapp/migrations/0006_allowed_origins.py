import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0005_token_scopes")]
    operations = [
        migrations.CreateModel(
            name="AllowedOrigin",
            fields=[
                (
                    "id",
                    models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"),
                ),
                (
                    "origin",
                    models.CharField(
                        help_text="Scheme, host and port, without a path: https://app.example.org or http://localhost:5173.",
                        max_length=300,
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="allowed_origins",
                        to="chatapp.tenant",
                    ),
                ),
            ],
            options={
                "ordering": ["origin"],
                "constraints": [models.UniqueConstraint(fields=("origin", "tenant"), name="one_row_per_origin")],
            },
        ),
    ]
