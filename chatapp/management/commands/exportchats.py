"""`chatapp exportchats --user NAME [--conversation ID] [--format json|zip|markdown]`"""

import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from chatapp.accounts import users
from chatapp.management import base
from chatapp.porting import exports


class Command(base.Command):
    help = "Print a user's conversations in the form that importchats reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=True, metavar="NAME")
        parser.add_argument("--conversation", metavar="ID", help="only this one")
        parser.add_argument(
            "--format",
            choices=["json", "zip", "markdown"],
            default="json",
            help="zip adds the attached files; markdown is for reading one conversation",
        )

    def handle(self, *, user: str, conversation: str | None, format: str, **options: Any) -> None:
        if format == "zip" and sys.stdout.isatty():
            raise CommandError("A ZIP is not for a terminal. Add: > chats.zip")
        owner = users.find(user)
        if conversation:
            export = exports.one(owner, conversation, format, by_command=True)
        else:
            export = exports.everything(owner, format, by_command=True)
        sys.stdout.buffer.writelines(export.blocks)
        sys.stdout.buffer.flush()
