"""`chatapp exportcases [SET...] [--tenant SLUG]`"""

import io
import sys
from argparse import ArgumentParser
from typing import Any

from chatapp.evaluation import loading
from chatapp.management import base
from chatapp.models import Tenant


class Command(base.Command):
    help = "Print test sets as YAML that loadcases and evaluate read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="SET", help="all sets if none is named")
        parser.add_argument("--tenant", default=Tenant.DEFAULT, metavar="SLUG")

    def handle(self, *args: Any, **options: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):  # The locale's encoding may lack some characters.
            sys.stdout.reconfigure(encoding="utf-8")
        sets = loading.named(loading.tenant(options["tenant"]), options["names"])
        self.stdout.write(loading.export(sets), ending="")
