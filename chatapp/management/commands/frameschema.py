import json
from typing import Any

from django.core.management import BaseCommand


class Command(BaseCommand):
    help = "Print the JSON Schema of the websocket's frames."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        from chatapp.api import frames  # `chatapp --help` loads every command.

        self.stdout.write(json.dumps(frames.schema(), indent=2))
