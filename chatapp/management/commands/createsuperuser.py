"""Django's `createsuperuser`, with an entry in the audit record."""

from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from chatapp import audit
from chatapp.management import base
from chatapp.models import User


class Command(base.Command, createsuperuser.Command):
    help = "Django's way to do what `adduser --superuser` does."
    requires_migrations_checks = False

    def handle(self, *args: Any, **options: Any) -> None:
        superusers = User.objects.filter(is_superuser=True)
        before = list(superusers.values_list("pk", flat=True))
        super().handle(*args, **options)
        for user in superusers.exclude(pk__in=before):
            audit.record_new(None, user)
