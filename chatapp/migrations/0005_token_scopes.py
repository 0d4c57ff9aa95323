from django.db import migrations, models

import chatapp.models.accounts


class Migration(migrations.Migration):
    dependencies = [("chatapp", "0004_client_tools")]
    operations = [
        migrations.AddField(
            model_name="apitoken",
            name="scopes",
            field=models.JSONField(default=chatapp.models.accounts.all_scopes),
        ),
        migrations.AddField(
            model_name="apitoken",
            name="expires_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="expires"),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.CheckConstraint(
                condition=models.Q(external_id="") | models.Q(is_staff=False, is_superuser=False),
                name="end_users_are_not_staff",
            ),
        ),
    ]
