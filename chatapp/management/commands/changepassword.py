"""Django's `changepassword`, with an entry in the audit record."""

import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword

from chatapp import audit
from chatapp.accounts import users
from chatapp.management import base


class Command(base.Command, changepassword.Command):
    help = "Set a user's password."
    requires_migrations_checks = False

    def handle(self, *args: Any, **options: Any) -> str:
        said = super().handle(*args, **options)
        audit.record(None, "password.changed", users.find(options["username"] or getpass.getuser()))
        return str(said)
