from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0006_allowed_origins")]
    operations = []
