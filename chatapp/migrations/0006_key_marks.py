from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0005_append_only")]
    operations = [
        migrations.CreateModel(
            name="KeyMark",
            fields=[("mark", models.CharField(max_length=16, primary_key=True, serialize=False))],
        ),
    ]
