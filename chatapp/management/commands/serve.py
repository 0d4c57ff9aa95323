import gc
import socket
from argparse import ArgumentParser
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse
from filelock import FileLock, Timeout

from chatapp import service
from chatapp.accounts import users
from chatapp.management import staying
from chatapp.models import User
from chatapp.runs import leases
from chatapp.server import addresses, memory
from chatapp.server.progress import ModelProgress


class Command(staying.Command):
    help = "Migrate, resume unfinished runs, and serve."
    role = "server"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 picks a free one")

    def prepare(self, **options: Any) -> None:
        alone = connection.vendor == "sqlite"
        if alone:
            self._lock_folder()
        self._listener = addresses.listen(options["host"], options["port"])
        super().prepare(**options)
        if alone:
            leases.expire_all()

    def handle(self, *, host: str, **options: Any) -> None:
        memory.load_lean()
        from chatapp.asgi import application
        from chatapp.server.daphne import Server
        from chatapp.server.draining import Draining

        settings.ALLOWED_HOSTS += addresses.names_of(host)
        greeting = self._greeting(host, self._listener)
        warm_for = self.agent_to_warm()
        connection.close()
        reverse("new")  # Loads the views, for which the first request would otherwise wait.
        gc.freeze()  # What start-up has loaded stays for good, and need not be searched for garbage again.

        async def start() -> None:
            running = service.start(ModelProgress(self.stdout).show)
            await running.started()
            self.stdout.write(greeting)
            self.stdout.flush()
            if warm_for:
                running.start_builtin(warm_for)

        draining = Draining(application)
        Server(draining, self._listener, on_start=start, on_stop=partial(service.stop, draining.idle)).run()

    def _lock_folder(self) -> None:
        """Held until the process ends, however it ends."""
        self._lock = FileLock(settings.DATA_DIR / "serve.lock")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise CommandError(
                f"Another chatapp is already serving {settings.DATA_DIR}. "
                "Stop it, or give this one a folder of its own with CHATAPP_DATA_DIR."
            ) from None

    def _greeting(self, host: str, listener: socket.socket) -> str:
        url = settings.PUBLIC_URL or addresses.url_of(host, listener)
        lines = [f"chatapp is serving {url}/ from {settings.DATA_DIR}. Stop it with Ctrl+C."]
        if key := users.welcome_key():
            link = url + reverse("welcome", args=[key])
            lines += ["", "Open this link to become its administrator. It works once:", "", f"    {link}", ""]
        elif (
            first := User.objects.filter(username=users.FIRST_NAME).first()
        ) and not first.has_usable_password():
            lines.append(f"{first} has no password. If you are locked out: chatapp changepassword {first}")
        if addresses.is_everywhere(host) and not settings.PUBLIC_URL:
            lines.append("To be reached under a name of your own, set CHATAPP_PUBLIC_URL.")
        return "\n".join(lines)
