"""`chatapp exporttranscripts [--tenant SLUG] [--user NAME] [--agent NAME] [--rated up|down|any] ...`"""

import sys
from argparse import ArgumentParser
from typing import Any

from chatapp.accounts import holds, users
from chatapp.audit import exports
from chatapp.conversations import transcript_lines
from chatapp.management import base, selection
from chatapp.models import Feedback


class Command(base.Command):
    help = "Print transcripts with their ratings as JSON Lines, a conversation a line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        selection.add_arguments(parser)
        parser.add_argument("--user", metavar="NAME")
        parser.add_argument("--agent", metavar="NAME")
        parser.add_argument("--rated", choices=["up", "down", "any"], help="only those with such a rating")
        parser.add_argument("--evals", action="store_true", help="evaluations' conversations too")

    def handle(self, *, user: str | None, agent: str | None, rated: str | None, **options: Any) -> None:
        rows = selection.narrow(holds.reachable(), "updated_at", options)
        if user is not None:
            rows = rows.filter(user=users.find(user))
        if agent is not None:
            rows = rows.filter(agent__name=agent)
        if rated:
            ratings = Feedback.objects.all() if rated == "any" else Feedback.objects.filter(rating=rated)
            rows = rows.filter(pk__in=ratings.values("conversation"))
        if not options["evals"]:
            rows = rows.filter(is_eval=False)
        exports.record(None, rows, "jsonl")
        sys.stdout.buffer.writelines(transcript_lines.of(rows))
        sys.stdout.buffer.flush()
