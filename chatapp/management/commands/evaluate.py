"""`chatapp evaluate [SET|FILE...] [--agent NAME] [--tenant SLUG] [--min-pass PERCENT] [--json]`"""

import asyncio
import io
import json
import signal
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from chatapp.accounts import tester
from chatapp.agents import defaults, rules
from chatapp.core.errors import Invalid, NotFound
from chatapp.evaluation import actions, foreground, loading, report, results
from chatapp.management import base
from chatapp.models import Agent, CaseSet, Evaluation, Tenant

FAILED, UNDECIDED = 1, 2


class Command(base.Command):
    help = (
        "Run test sets against an agent. Exits with 0 if they pass, 1 if they fail, 2 if that is undecided."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("sets", nargs="*", metavar="SET", help="a name, or a file to load; default: all")
        parser.add_argument("--agent", metavar="NAME", help="default: each set's usual agent")
        parser.add_argument("--tenant", default=Tenant.DEFAULT, metavar="SLUG")
        parser.add_argument(
            "--min-pass", type=float, default=100, metavar="PERCENT", help="of each set's cases; default: 100"
        )
        parser.add_argument("--json", action="store_true", help="print the report as JSON")

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            super().execute(*args, **options)
        except CommandError as error:
            error.returncode = UNDECIDED
            raise
        if self._status:
            sys.exit(self._status)
        return None

    def handle(self, *args: Any, **options: Any) -> None:
        if not 0 <= options["min_pass"] <= 100:
            raise Invalid("--min-pass is a percentage, from 0 to 100.")
        if isinstance(sys.stdout, io.TextIOWrapper):  # The locale's encoding may lack some characters.
            sys.stdout.reconfigure(encoding="utf-8")
        tenant = loading.tenant(options["tenant"])
        agent = _agent(tenant, options["agent"])
        done = []
        for case_set, only in _chosen(tenant, options["sets"]):
            done.append(evaluation := self._run(case_set, agent, only))
            if not options["json"]:
                self.stdout.write(report.text(evaluation))
        self._status = max(_status(each, options["min_pass"]) for each in done)
        if options["json"]:
            whole = {"passed": not self._status, "evaluations": list(map(report.as_json, done))}
            self.stdout.write(json.dumps(whole, ensure_ascii=False, indent=2))

    def _run(self, case_set: CaseSet, agent: Agent | None, only: list[int] | None) -> Evaluation:
        evaluation = actions.start(case_set, agent, None, only)
        try:
            if closed := results.unreadable(evaluation):
                note = f"Note: {tester.EXTERNAL_ID} is in no group that may read {rules.listed(closed)}."
                self.stderr.write(note, style_func=self.style.WARNING)
            asyncio.run(self._wait(evaluation))
        except asyncio.CancelledError:
            raise CommandError("The evaluation was stopped.") from None
        finally:
            actions.stop(evaluation.pk, "The command was interrupted.")
            self._show(None)
        return Evaluation.objects.get(pk=evaluation.pk)

    async def _wait(self, evaluation: Evaluation) -> None:
        if sys.platform != "win32" and (task := asyncio.current_task()):
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        await foreground.see_through(evaluation.pk, self._show)

    def _show(self, tally: results.Tally | None) -> None:
        if self.stderr.isatty():
            progress = f"{tally.done:,} of {tally.total:,} cases" if tally else ""
            self.stderr.write(f"\r\033[K{progress}", style_func=str, ending="")
            self.stderr.flush()


def _agent(tenant: Tenant, name: str | None) -> Agent | None:
    defaults.assistant(tenant.pk)
    agents = {agent.name: agent for agent in tenant.agents.all()}
    if name is not None and name not in agents:
        raise NotFound(rules.unknown("agent", name, agents))
    return agents.get(name or "")


def _chosen(tenant: Tenant, words: list[str]) -> list[tuple[CaseSet, list[int] | None]]:
    """Of a file's set, only the file's cases are run."""
    known = set(CaseSet.objects.filter(tenant=tenant).values_list("name", flat=True))
    paths = {
        w: Path(w)
        for w in words
        if w not in known and (w.endswith((".yaml", ".yml", ".json")) or Path(w).is_file())
    }
    names = [word for word in words if word not in paths]
    named = loading.named(tenant, names) if names or not paths else []
    loaded = loading.load(loading.read(list(paths.values())), tenant) if paths else []
    return [*((each.case_set, each.case_ids) for each in loaded), *((each, None) for each in named)]


def _status(evaluation: Evaluation, min_pass: float) -> int:
    tally = results.tallies([evaluation.pk])[evaluation.pk]
    if tally.errors or not tally.total or evaluation.status != Evaluation.Status.FINISHED:
        return UNDECIDED
    return FAILED if 100 * tally.passed < min_pass * tally.total else 0
