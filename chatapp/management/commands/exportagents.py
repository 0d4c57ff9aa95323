"""`chatapp exportagents [NAME...] [--tenant SLUG]`"""

import io
import sys
from argparse import ArgumentParser
from typing import Any

from chatapp import audit
from chatapp.agents import defaults, export
from chatapp.management import base
from chatapp.models import Tenant


class Command(base.Command):
    help = "Print agents and their members as YAML that loadagents reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="NAME", help="all agents if none is named")
        parser.add_argument("--tenant", default=Tenant.DEFAULT, metavar="SLUG")

    def handle(self, *args: Any, **options: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):  # The locale's encoding may lack some characters.
            sys.stdout.reconfigure(encoding="utf-8")
        text = export.named(options["tenant"], options["names"])
        tenant = defaults.existing_tenant(options["tenant"])
        audit.record(None, "agents.exported", tenant, agents=options["names"] or "all")
        self.stdout.write(text, ending="")
