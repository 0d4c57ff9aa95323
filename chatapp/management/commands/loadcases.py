"""`chatapp loadcases FILE... [--tenant SLUG]`"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from chatapp.evaluation import loading
from chatapp.management import base
from chatapp.models import Tenant


class Command(base.Command):
    help = "Create or update test sets from YAML files. If anything is wrong, nothing is changed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help='"---" separates sets')
        parser.add_argument("--tenant", default=Tenant.DEFAULT, metavar="SLUG")

    def handle(self, *args: Any, **options: Any) -> None:
        for each in loading.load(loading.read(options["files"]), loading.tenant(options["tenant"])):
            self.stdout.write(str(each))
