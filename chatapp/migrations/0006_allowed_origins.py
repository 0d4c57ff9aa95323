from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0005_token_scopes")]
    operations = []
