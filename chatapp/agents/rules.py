"""What makes an agent valid, beyond the bounds of its fields. Agent files and the console both ask here.

What is merely unfinished, such as a team with no members, is valid: `readiness` reports it.
"""

import difflib
import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from chatapp.agents.yamltext import quoted
from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.engine import redaction, schemas
from chatapp.engine.messages import ASK_AGENT
from chatapp.engine.presets import PRESETS
from chatapp.models import Agent

TOOLS = 1_000
COLLECTIONS = 200
PARAMS_CHARS = 100_000
EXAMPLES = 20
EXAMPLE_CHARS = 2_000
PATTERNS = 50
TOPIC_CHARS = 2_000
NAMES_LISTED = 30


@dataclass(frozen=True)
class Breach:
    key: str
    cause: str
    path: schemas.Path = ()
    """To the fault inside the key's value. In a list of names, it is the name."""


@dataclass(frozen=True)
class Known:
    """The names that an agent may use."""

    tools: Collection[str]
    agents: Collection[str]


def breaches(
    agent: Agent, members: Sequence[str], known: Known, unread: Collection[str] = ()
) -> Iterator[Breach]:
    """Of an agent that need not be saved.

    `unread` are keys whose values were refused already. A rule that rests on one of them is not applied.
    """
    rules = [
        ({"kind", "members"}, _seats(agent, members)),
        ({"members"}, _members(members, known.agents)),
        ({"tools"}, _tools(agent, known.tools)),
        ({"kind", "tools", "needs_approval"}, _approvals(agent, known.tools)),
        ({"params"}, _params(agent)),
        ({"examples"}, _examples(agent)),
        ({"redact"}, _presets(agent)),
        ({"redact_patterns"}, _patterns(agent)),
        ({"output_schema"}, _schema(agent)),
    ]
    for keys, found in rules:
        if keys.isdisjoint(unread):
            yield from found


def usable_tools(offered: Collection[str], stored: Agent | None) -> list[str]:
    """An agent may keep a tool that has gone from the server, so that an edit does not cost it the tool."""
    return list(dict.fromkeys([*offered, *([*stored.tools, *stored.needs_approval] if stored else [])]))


def unknown(what: str, word: str, known: Collection[str]) -> str:
    spellings = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word[: limits.NAME_CHARS].lower(), spellings, n=1)
    hint = f'Did you mean "{spellings[close[0]]}"?' if close else f"The {what}s are: {listed(known)}."
    return f"Unknown {what} {quoted(word)}. {hint}"


def listed(names: Collection[str]) -> str:
    more = len(names) - NAMES_LISTED
    return ", ".join(islice(names, NAMES_LISTED)) + (f" and {more:,} more" if more > 0 else "")


def _too_many(key: str, count: int, most: int) -> Breach:
    return Breach(key, f"There are {count:,}; the limit is {most:,}.")


def _seats(agent: Agent, members: Sequence[str]) -> Iterator[Breach]:
    if members and agent.kind == Agent.Kind.SINGLE:
        yield Breach("members", 'A single agent has no members. Set the kind to "team" or "council".')


def _members(members: Sequence[str], agents: Collection[str]) -> Iterator[Breach]:
    if len(members) > limits.MEMBERS:
        yield _too_many("members", len(members), limits.MEMBERS)
        return
    for name in dict.fromkeys(members):
        if name not in agents:
            yield Breach("members", unknown("agent", name, agents), (name,))
        elif members.count(name) > 1:
            yield Breach("members", f"{quoted(name)} is listed twice. An agent has one seat.", (name,))


def _tools(agent: Agent, tools: Collection[str]) -> Iterator[Breach]:
    if len(agent.tools) > TOOLS:
        yield _too_many("tools", len(agent.tools), TOOLS)
        return
    for name in agent.tools:
        if name == ASK_AGENT:
            yield Breach("tools", f'Only a team has "{name}". Set the kind to "team".', (name,))
        elif name not in tools:
            yield Breach("tools", unknown("tool", name, tools), (name,))


def _approvals(agent: Agent, tools: Collection[str]) -> Iterator[Breach]:
    if len(agent.needs_approval) > TOOLS:
        yield _too_many("needs_approval", len(agent.needs_approval), TOOLS)
        return
    own = [] if agent.kind == Agent.Kind.COUNCIL else agent.tools
    for name in agent.needs_approval:
        if name == ASK_AGENT or name in own:
            continue
        if name not in tools:
            yield Breach("needs_approval", unknown("tool", name, [*tools, ASK_AGENT]), (name,))
        elif agent.kind != Agent.Kind.SINGLE:  # It would seem to guard the members' calls, and would not.
            cause = f"The {agent.kind} itself does not call {quoted(name)}. Ask for approval in each member."
            yield Breach("needs_approval", cause, (name,))


def _params(agent: Agent) -> Iterator[Breach]:
    if (chars := len(json.dumps(agent.params, ensure_ascii=False))) > PARAMS_CHARS:
        yield Breach("params", f"As JSON, this has {chars:,} characters; the limit is {PARAMS_CHARS:,}.")


def _examples(agent: Agent) -> Iterator[Breach]:
    if len(agent.examples) > EXAMPLES:
        yield _too_many("examples", len(agent.examples), EXAMPLES)
        return
    for index, example in enumerate(agent.examples):
        if len(example) > EXAMPLE_CHARS:
            cause = f"Example {index + 1} has {len(example):,} characters; the limit is {EXAMPLE_CHARS:,}."
            yield Breach("examples", cause, (index,))


def _presets(agent: Agent) -> Iterator[Breach]:
    for name in agent.redact:
        if name not in PRESETS:
            yield Breach("redact", unknown("preset", name, PRESETS), (name,))


def _patterns(agent: Agent) -> Iterator[Breach]:
    if len(agent.redact_patterns) > PATTERNS:
        yield _too_many("redact_patterns", len(agent.redact_patterns), PATTERNS)
        return
    for index, pattern in enumerate(agent.redact_patterns):
        try:
            redaction.own("", pattern)
        except Invalid as error:
            yield Breach("redact_patterns", f"Pattern {index + 1}: {error}", (index,))


def _schema(agent: Agent) -> Iterator[Breach]:
    if agent.output_schema is not None:
        try:
            schemas.check(agent.output_schema)
        except schemas.BadSchema as error:
            yield Breach("output_schema", error.message, error.path)
