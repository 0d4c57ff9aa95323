"""What `serve` and `worker` share."""

from typing import Any, Literal

from django.conf import settings

from chatapp.agents import chat_models, defaults
from chatapp.management import base
from chatapp.models import Agent, Tenant
from chatapp.server import memory
from chatapp.tools import registry
from chatapp.workers import joining, schema


class Command(base.Command):
    serves = True
    role: Literal["server", "worker"]
    """In a cluster."""

    def prepare(self, **options: Any) -> None:
        memory.share_heaps()
        memory.collect_seldom()
        if settings.REDIS_URL:
            joining.set_up_connections(self.role)
        super().prepare(**options)
        registry.available()  # A broken tool module is better found now than in someone's answer.

    def furnish(self) -> None:
        super().furnish()
        if settings.REDIS_URL:
            schema.ensure()

    def agent_to_warm(self) -> Agent | None:
        """The one that is likely to get the built-in model's first question, if any is."""
        if chat_models.built_in_is_a_default():
            return defaults.assistant(defaults.tenant(Tenant.DEFAULT).pk)
        return None
