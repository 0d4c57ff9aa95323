"""Agents as a file that loads again."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import yaml

from chatapp.agents import defaults, keys, members, rules, yamlvalues
from chatapp.agents.yamltext import quoted
from chatapp.core.errors import NotFound
from chatapp.models import Agent, Tenant
from chatapp.models.transactions import reading

_CREDENTIAL = re.compile(
    r"(?:(?:api|access|secret|private|subscription)[-_]?key|(?:api|access|auth|bearer|session)[-_]?token"
    r"|^key|^token|secret|password|authorization|credentials?|cookie|headers)$",
    re.IGNORECASE,
)


def named(tenant_slug: str, names: Sequence[str]) -> str:
    """With no names, all of the tenant's agents."""
    with reading():
        if (tenant := defaults.existing_tenant(tenant_slug)) is None:
            slugs = list(Tenant.objects.values_list("slug", flat=True))
            raise NotFound(rules.unknown("tenant", tenant_slug, slugs))
        agents = {agent.name: agent for agent in tenant.agents.all()}
        if missing := [name for name in names if name not in agents]:
            raise NotFound("\n".join(rules.unknown("agent", name, agents) for name in missing))
        return text(agents[name] for name in names or agents)


def text(agents: Iterable[Agent]) -> str:
    """These agents, which share a tenant, and then their members at every depth."""
    rosters = members.Rosters()
    return "---\n".join(_document(agent, rosters[agent]) for agent in rosters.reach(agents))


def _document(agent: Agent, its_members: Sequence[Agent]) -> str:
    withheld: list[str] = []
    special = {
        "members": [member.name for member in its_members],
        "collections": [collection.name for collection in agent.collections.all()],
        "params": _without_credentials(agent.params, withheld),
        **{key: model.name if (model := getattr(agent, key)) else None for key in keys.MODELS},
    }
    values = {key: special[key] if key in special else getattr(agent, key) for key in keys.READERS}
    document = {
        key: _Names(value) if key in keys.NAME_LISTS else value
        for key, value in values.items()
        if value != keys.default(key)
    }
    notes = [f"# Left out of params as a credential: {quoted(key)}\n" for key in dict.fromkeys(withheld)]
    return "".join(notes) + as_yaml(document)


def as_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def _without_credentials(value: Any, withheld: list[str]) -> Any:
    """Some gateways take a key or headers in the request's body, and so in `params`."""
    if isinstance(value, list):
        return [_without_credentials(item, withheld) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        # The properties of a schema, as in `response_format`, may have such names too.
        is_schema = isinstance(item, dict) and not item.keys().isdisjoint({"type", "$ref", "anyOf"})
        if _CREDENTIAL.search(key) and isinstance(item, str | list | dict) and not is_schema:
            withheld.append(key)
        else:
            kept[key] = _without_credentials(item, withheld)
    return kept


class _Names(list[str]):
    """Written on one line."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def _text(self, text: str) -> yaml.Node:
        style = None
        if not text.replace("\n", "").isprintable() or not yamlvalues.stays_text(text):
            style = '"'
        elif "\n" in text:
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def _names(self, names: _Names) -> yaml.Node:
        return self.represent_sequence("tag:yaml.org,2002:seq", names, flow_style=True)


_Dumper.add_representer(str, _Dumper._text)
_Dumper.add_representer(_Names, _Dumper._names)
