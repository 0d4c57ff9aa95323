import chatapp.models.signin
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chatapp", "0009_budgets"),
    ]

    operations = [
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=64)),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.CharField(max_length=255)),
            ],
        ),
        migrations.CreateModel(
            name="IdentityProvider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(default=chatapp.models.signin.new_key, max_length=16, unique=True)),
                ("name", models.CharField(max_length=200)),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("issuer", models.CharField(max_length=500, verbose_name="address")),
                ("allow_private", models.BooleanField(default=False, verbose_name="allow a private address")),
                ("client_id", models.CharField(max_length=500, verbose_name="client ID")),
                ("encrypted_secret", models.TextField(blank=True, editable=False)),
                (
                    "secret_method",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "As the provider offers"),
                            ("client_secret_basic", "In a header (client_secret_basic)"),
                            ("client_secret_post", "In the body (client_secret_post)"),
                        ],
                        max_length=30,
                        verbose_name="how the secret is sent",
                    ),
                ),
                ("scopes", models.CharField(default="openid profile email", max_length=500)),
                (
                    "creates_accounts",
                    models.BooleanField(default=True, verbose_name="make accounts for new people"),
                ),
                ("required_claim", models.CharField(blank=True, max_length=200)),
                ("required_values", models.TextField(blank=True, max_length=20000)),
                ("groups_claim", models.CharField(blank=True, max_length=200)),
                ("group_names", models.TextField(blank=True, max_length=20000)),
                ("tenant_claim", models.CharField(blank=True, max_length=200)),
                ("tenant_names", models.TextField(blank=True, max_length=20000)),
            ],
            options={
                "verbose_name": "sign-on provider",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="e-mail address")),
                (
                    "role",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("administrator", "Administrator"),
                            ("support", "Support"),
                            ("analyst", "Analyst"),
                        ],
                        max_length=20,
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="made")),
                ("expires_at", models.DateTimeField(verbose_name="expires")),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
            ],
        ),
        migrations.AddField(
            model_name="identity",
            name="groups",
            field=models.ManyToManyField(related_name="+", to="chatapp.group"),
        ),
        migrations.AddField(
            model_name="identity",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
            ),
        ),
        migrations.AddField(
            model_name="identity",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="identities",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="identityprovider",
            name="tenant",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="chatapp.tenant",
            ),
        ),
        migrations.AddField(
            model_name="identity",
            name="provider",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="identities",
                to="chatapp.identityprovider",
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="groups",
            field=models.ManyToManyField(blank=True, related_name="+", to="chatapp.group"),
        ),
        migrations.AddField(
            model_name="invitation",
            name="made_by",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chatapp.tenant"
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="used_by",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="identity",
            constraint=models.UniqueConstraint(
                fields=("provider", "subject", "tenant"), name="one_user_per_subject"
            ),
        ),
        migrations.AddConstraint(
            model_name="identity",
            constraint=models.UniqueConstraint(fields=("provider", "user"), name="one_subject_per_user"),
        ),
    ]
