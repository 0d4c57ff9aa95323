"""Makes the database say what agent files say: all of it, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from chatapp.agents import chat_models, defaults, files
from chatapp.core.errors import ChatError, Invalid
from chatapp.models import Agent, ChatModel, Tenant
from chatapp.models.transactions import writing

Change = Literal["created", "updated", "unchanged"]


@dataclass(frozen=True)
class Loaded:
    name: str
    change: Change
    added_model: ChatModel | None
    """The agent's model, if its name was new."""


def load(paths: Sequence[Path], tenant_slug: str) -> list[Loaded]:
    """Create or update the agents of these files, or raise `Invalid` with every problem, one a line."""
    reading = files.read(paths)
    problems, loaded = list(reading.problems), []
    with writing():
        tenant = defaults.tenant(tenant_slug)
        # Even after a problem, since only the database can tell whether the models exist.
        for definition in reading.definitions:
            try:
                loaded.append(_apply(definition, tenant))
            except ChatError as error:
                place = definition.places.get("model", definition.places["name"])
                problems.append(files.Problem(place, error.message))
        if problems:
            order = {path: index for index, path in enumerate(paths)}
            problems.sort(key=lambda problem: (order[problem.place.path], problem.place.line or 0))
            raise Invalid("\n".join(["Nothing was loaded.", *map(str, problems)]))
    return loaded


def _apply(definition: files.Definition, tenant: Tenant) -> Loaded:
    model, is_new = (
        chat_models.find_or_add(tenant.pk, definition.model) if definition.model else (None, False)
    )
    fields = {**definition.fields, "model": model}
    agent, created = Agent.objects.get_or_create(tenant=tenant, name=definition.name, defaults=fields)
    differs = any(getattr(agent, key) != value for key, value in fields.items())
    # Written regardless: Python takes `1` and `true` in params for equal, and a vendor does not.
    if not created:
        Agent.objects.filter(pk=agent.pk).update(**fields)
    change: Change = "created" if created else "updated" if differs else "unchanged"
    return Loaded(definition.name, change, model if is_new else None)
