import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from chatapp.accounts import users
from chatapp.agents import defaults
from chatapp.management import base
from chatapp.models import Tenant
from chatapp.models.transactions import writing


class Command(base.Command):
    help = "Create a user, and the tenant too if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--tenant", default=Tenant.DEFAULT, metavar="SLUG")
        parser.add_argument("--staff", action="store_true", help="an administrator of that tenant")
        parser.add_argument("--superuser", action="store_true", help="an administrator of all tenants")
        parser.add_argument("--password", help="default: asked for at a terminal, and otherwise none")

    def handle(self, *, name: str, tenant: str, password: str | None, **options: Any) -> None:
        if password is None and sys.stdin and sys.stdin.isatty():
            password = getpass.getpass("Password (empty for a user with API tokens only): ")
        with writing():
            home = defaults.tenant(tenant)
            user = users.add(
                name, home, password=password, staff=options["staff"], superuser=options["superuser"]
            )
        role = "superuser" if user.is_superuser else "administrator" if user.is_staff else "user"
        self.stdout.write(f"Created the {role} {user.username} in the tenant {home.slug}.")
        if not password:
            self.stdout.write(f"To let them sign in, set a password: chatapp changepassword {user.username}")
