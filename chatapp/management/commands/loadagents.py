"""`chatapp loadagents FILE... [--tenant SLUG]`"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from chatapp.agents import loading
from chatapp.management import base
from chatapp.models import Tenant


class Command(base.Command):
    help = "Create or update agents from YAML files. If anything is wrong, nothing is changed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help='"---" separates agents')
        parser.add_argument("--tenant", default=Tenant.DEFAULT, metavar="SLUG", help="created if it is new")

    def handle(self, *args: Any, **options: Any) -> None:
        for agent in loading.load(options["files"], options["tenant"]):
            model = agent.added_model
            note = f' (added the model "{model.name}" to the endpoint "{model.provider}")' if model else ""
            self.stdout.write(f"{agent.name}: {agent.change}{note}")
