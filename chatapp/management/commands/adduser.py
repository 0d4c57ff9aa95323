import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from chatapp import audit
from chatapp.accounts import users
from chatapp.agents import defaults
from chatapp.core.errors import Invalid
from chatapp.management import base
from chatapp.models import Tenant, User
from chatapp.models.transactions import writing


class Command(base.Command):
    help = "Create a user, and the tenant too if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--tenant", default=Tenant.DEFAULT, metavar="SLUG")
        parser.add_argument("--staff", action="store_true", help="an administrator of that tenant")
        parser.add_argument("--role", choices=User.Role.values, help="staff of that tenant, with this role")
        parser.add_argument("--superuser", action="store_true", help="an administrator of all tenants")
        parser.add_argument("--password", help="default: asked for at a terminal, and otherwise none")

    def handle(
        self, *, name: str, tenant: str, password: str | None, role: str | None, **options: Any
    ) -> None:
        if options["superuser"] and role not in (None, User.Role.ADMINISTRATOR):
            raise Invalid("--role: a superuser has every role.")
        if password is None and sys.stdin and sys.stdin.isatty():
            password = getpass.getpass("Password (empty for a user with API tokens only): ")
        with writing():
            is_new = defaults.existing_tenant(tenant) is None
            home = defaults.tenant(tenant)
            if is_new:
                audit.record_new(None, home)
            user = users.add(
                name,
                home,
                password=password,
                staff=options["staff"],
                superuser=options["superuser"],
                role=role,
            )
            audit.record_new(None, user)
        title = "superuser" if user.is_superuser else user.role if user.is_staff else "user"
        title += " user" * (title == User.Role.SUPPORT)
        self.stdout.write(f"Created the {title} {user.username} in the tenant {home.slug}.")
        if not password:
            self.stdout.write(f"To let them sign in, set a password: chatapp changepassword {user.username}")
