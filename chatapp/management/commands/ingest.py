"""`chatapp ingest PATH... --collection NAME [--tenant SLUG] [--prune] [--agent NAME]`"""

import time
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from chatapp.agents import defaults
from chatapp.core.text import shorten
from chatapp.knowledge import collections, embedding
from chatapp.knowledge.ingest import queue, sources
from chatapp.knowledge.ingest.supervisor import Supervisor
from chatapp.knowledge.ingest.sync import Problem, Sync
from chatapp.management import base
from chatapp.management.progress import Progress
from chatapp.models import Agent, Collection, Tenant
from chatapp.models.transactions import writing

MOST_WORKER_FAILURES = 3
_POLL_SECONDS = 0.1


class Command(base.Command):
    help = "Add files and folders to a collection, or refresh them, and wait until they can be searched."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH", help="a file or a folder")
        parser.add_argument("--collection", required=True, metavar="NAME", help="created if it is new")
        parser.add_argument("--tenant", default=Tenant.DEFAULT, metavar="SLUG", help="created if it is new")
        parser.add_argument("--prune", action="store_true", help="drop the documents that no PATH holds")
        parser.add_argument("--agent", metavar="NAME", help="let this agent read the collection")

    def handle(self, *, paths: list[str], prune: bool, **options: Any) -> None:
        if "" in paths:  # As an unset variable gives. It would mean the current folder.
            raise CommandError("A PATH is empty.")
        roots = [Path(path) for path in paths]
        total = sources.count(roots)
        collection = self._collection(options["tenant"], options["collection"], options["agent"])
        self._sync, self._supervisor = Sync(collection), Supervisor()
        self._problems = self._skipped = self._pruned = 0
        try:
            with closing(self._supervisor):
                self._add(roots, total)
                self._await_text()
                if prune:
                    self._prune()
                self._await_vectors()
        except KeyboardInterrupt:
            self.stderr.write("Interrupted. Run it again to go on from here.")
            raise
        self._sum_up(collection)

    def _collection(self, slug: str, name: str, agent_name: str | None) -> Collection:
        with writing():  # A mistyped agent leaves no tenant or collection behind.
            tenant = defaults.tenant(slug)
            collection = collections.shared(tenant.pk, name)
            if agent_name is not None:
                agents = {agent.name: agent for agent in Agent.objects.filter(tenant=tenant)}
                if agent_name not in agents:
                    known = shorten(", ".join(agents), 500)
                    raise CommandError(f"There is no agent named {agent_name!r}. There are: {known}.")
                collection.agents.add(agents[agent_name])
        return collection

    def _add(self, roots: list[Path], total: int) -> None:
        with Progress(self.stdout, "Files", total) as progress:
            for done, source in enumerate(sources.walk(roots), 1):
                if problem := self._sync.add(source):
                    progress.make_way()
                    self._report(problem)
                progress.show(done)

    def _await_text(self) -> None:
        self._await("Text", lambda: self._sync.count_in(*queue.UNREAD))
        for problem in self._sync.failures():
            self._report(problem)

    def _prune(self) -> None:
        if reason := self._sync.why_not_prune():
            self._note(f"Nothing was pruned: {reason}.")
        else:
            self._pruned = self._sync.prune()

    def _await_vectors(self) -> None:
        self._await("Vectors", self._sync.chunks_to_embed, self._sync.is_unsettled)

    def _await(self, label: str, left: Callable[[], int], more: Callable[[], bool] = lambda: False) -> None:
        total = left()
        with Progress(self.stdout, label, total) as progress:
            while True:
                began = time.monotonic()
                progress.show(total - (count := left()))
                if not (count or more()):
                    return
                self._supervisor.tend()
                if self._supervisor.failures >= MOST_WORKER_FAILURES:
                    raise CommandError("The ingest worker keeps failing. Run this again to go on from here.")
                # Counting takes longer the more there is, and must not take the worker's time.
                time.sleep(max(_POLL_SECONDS, min(2, 20 * (time.monotonic() - began))))

    def _sum_up(self, collection: Collection) -> None:
        counts = self._sync.counts() | {"pruned": self._pruned, "skipped": self._skipped}
        counts["failed"] = self._problems
        summary = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        self.stdout.write(f"{collection}: {summary or 'no files found'}.")
        if lack := embedding.lack(collection.tenant_id):
            self._note(f"Full text serves alone. {lack}")
        if not collection.agents.exists():
            self._note(
                f"No agent reads it yet. Run this again with `--agent {Agent.DEFAULT}`, choose agents on its "
                f"page in the console, or put `collections: [{collection}]` in an agent's file."
            )
        if self._problems:
            raise CommandError(f"{self._problems:,} of the files could not be read. Each is named above.")

    def _report(self, problem: Problem) -> None:
        if problem.skipped:
            self._skipped += 1
        else:
            self._problems += 1
        self.stderr.write(str(problem))

    def _note(self, sentence: str) -> None:
        self.stdout.write(sentence, style_func=self.style.WARNING)
