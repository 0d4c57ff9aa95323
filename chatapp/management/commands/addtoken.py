from argparse import ArgumentParser
from typing import Any

from chatapp.accounts import tokens, users
from chatapp.management import base


class Command(base.Command):
    help = "Print a new API token of a user. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the user's name")
        parser.add_argument("--service", action="store_true", help="may act for others in its tenant")

    def handle(self, *, name: str, service: bool, **options: Any) -> None:
        _, secret = tokens.issue(users.find(name), is_service=service)
        self.stdout.write(secret)
