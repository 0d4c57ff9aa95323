from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0004_client_tools")]
    operations = []
