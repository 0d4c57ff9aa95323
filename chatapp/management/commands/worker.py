import asyncio
import gc
import signal
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from chatapp import service
from chatapp.core import beat
from chatapp.management import staying
from chatapp.models import Agent
from chatapp.server import addresses, memory
from chatapp.server.progress import ModelProgress


class Command(staying.Command):
    help = "In a cluster: do runs, ingests, imports, evaluations and periodic jobs."
    role = "worker"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument(
            "--port", type=int, help="for /healthz, /readyz and /metrics; default: none; 0 picks a free one"
        )

    def prepare(self, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise CommandError(
                "A worker belongs to a cluster: set CHATAPP_DATABASE_URL and CHATAPP_REDIS_URL. "
                "Without Redis, `chatapp serve` does all the work itself."
            )
        port = options["port"]
        self._listener = None if port is None else addresses.listen(options["host"], port)
        super().prepare(**options)

    def handle(self, *, host: str, **options: Any) -> None:
        beat.shared.pieces_a_second = beat.WORKER_PIECES_A_SECOND
        warm_for = self.agent_to_warm()
        connection.close()
        asyncio.run(self._work_under_probes(host, warm_for))

    async def _work_under_probes(self, host: str, warm_for: Agent | None) -> None:
        if self._listener is None:
            return await self._work(warm_for)
        from chatapp.server import probes

        self.stdout.write(f"Health and metrics are at {addresses.url_of(host, self._listener)}/.")
        async with probes.serving(self._listener):
            return await self._work(warm_for)

    async def _work(self, warm_for: Agent | None) -> None:
        told_to_stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, told_to_stop.set)
        running = service.start(ModelProgress(self.stdout).show, worker=True)
        gc.freeze()  # What start-up has loaded stays for good, and need not be searched for garbage again.
        greeting = asyncio.create_task(self._greet(running, warm_for))
        tidying = asyncio.create_task(memory.tidy_when_quiet())
        await told_to_stop.wait()
        greeting.cancel()
        tidying.cancel()
        await service.stop()

    async def _greet(self, running: service.Service, warm_for: Agent | None) -> None:
        await running.started()
        most = settings.WORKER_RUNS
        self.stdout.write(f"chatapp is working, on up to {most:,} runs at once. Stop it with Ctrl+C.")
        self.stdout.flush()
        if warm_for:
            running.start_builtin(warm_for)
