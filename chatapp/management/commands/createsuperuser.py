"""Django's `createsuperuser`, with an entry in the audit record."""

from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from chatapp import audit
from chatapp.models import User


class Command(createsuperuser.Command):
    help = "Django's way to do what `adduser --superuser` does."

    def handle(self, *args: Any, **options: Any) -> None:
        superusers = User.objects.filter(is_superuser=True)
        before = list(superusers.values_list("pk", flat=True))
        super().handle(*args, **options)
        for user in superusers.exclude(pk__in=before):
            audit.record_new(None, user)
