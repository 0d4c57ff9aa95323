from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0003_message_index")]
    operations = []
