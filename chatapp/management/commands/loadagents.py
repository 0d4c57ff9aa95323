"""`chatapp loadagents FILE... [--tenant SLUG]`"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from chatapp import audit
from chatapp.agents import loading, readiness
from chatapp.audit import changes
from chatapp.management import base
from chatapp.models import Agent, Tenant


class Command(base.Command):
    help = "Create or update agents from YAML files. If anything is wrong, nothing is changed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help='"---" separates agents')
        parser.add_argument("--tenant", default=Tenant.DEFAULT, metavar="SLUG", help="created if it is new")

    def handle(self, *args: Any, **options: Any) -> None:
        present = Agent.objects.filter(tenant__slug=options["tenant"])
        before = {agent.pk: changes.state_of(agent) for agent in present}
        loaded = loading.load(options["files"], options["tenant"])
        for each in loaded:
            for model in each.added_models:
                audit.record_new(None, model)
            if each.agent.pk in before:
                audit.record_change(None, each.agent, before[each.agent.pk])
            else:
                audit.record_new(None, each.agent)
        for each in loaded:
            notes = "".join(
                f' (added the model "{model.name}" to the endpoint "{model.provider}")'
                for model in each.added_models
            )
            self.stdout.write(f"{each.agent.name}: {each.change}{notes}")
        lacking = readiness.lacking_each(each.agent for each in loaded)
        for sentence in dict.fromkeys(sentence for found in lacking.values() for sentence in found):
            self.stderr.write(f"Note: {sentence}", style_func=self.style.WARNING)
