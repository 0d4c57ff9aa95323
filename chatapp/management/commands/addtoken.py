from argparse import ArgumentParser
from typing import Any

from chatapp import audit
from chatapp.accounts import grants, tokens, users
from chatapp.management import base


class Command(base.Command):
    help = "Print a new API token of a user. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the user's name")
        parser.add_argument("--service", action="store_true", help="may act for others in its tenant")
        parser.add_argument(
            "--scope",
            action="append",
            help=f"what it may do: {', '.join(grants.SCOPES)}; repeat it, or use commas; default: all",
        )
        parser.add_argument(
            "--expires", metavar="WHEN", help="such as 30d, 12h, 90m or 2030-01-31 (UTC); default: never"
        )

    def handle(
        self, *, name: str, service: bool, scope: list[str] | None, expires: str | None, **options: Any
    ) -> None:
        token, secret = tokens.issue(
            users.find(name),
            is_service=service,
            scopes=None if scope is None else [each.strip() for each in ",".join(scope).split(",")],
            expires_at=None if expires is None else grants.parse_expiry(expires),
        )
        audit.record_new(None, token)
        self.stdout.write(secret)
