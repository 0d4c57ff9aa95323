"""An entry in plain words, and the topic that it is filed under."""

from collections.abc import Iterator, Mapping
from typing import Any

from chatapp.models import AuditEntry

Topic = AuditEntry.Topic

A_SUPERUSER = "A superuser"
_SPELLING = {"api": "API", "mcp": "MCP", "id": "ID", "ids": "IDs", "ip": "IP"}
_BY_VERB = {"read": Topic.READING, "inspected": Topic.READING, "exported": Topic.EXPORTS}
_BY_VERB |= dict.fromkeys(["signed_in", "signed_out", "signed_up"], Topic.SIGN_INS)
_BY_THING = {
    thing: topic
    for topic, things in {
        Topic.SIGN_INS: "sign_in",
        Topic.APPROVALS: "tool_call tools",
        Topic.RIGHTS: "user password group api_token invitation sign_on_provider tenant guests "
        "allowed_host allowed_origin encryption_key",
        Topic.SETUP: "agent agent_version provider model embedding_model mcp_server search_service",
        Topic.CONVERSATIONS: "conversation conversations message run shared_link",
    }.items()
    for thing in things.split()
}


def topic(action: str) -> str:
    thing, _, verb = action.partition(".")
    return _BY_VERB.get(verb) or _BY_THING.get(thing, Topic.OTHER)


def phrase(code: str) -> str:
    """`api_token.added` is "API token added"."""
    words = code.replace("sign_in", "sign-in").replace("sign_on", "sign-on").replace(".", "_").split("_")
    text = " ".join(_SPELLING.get(word, word) for word in words)
    return text[:1].upper() + text[1:]


def actor(entry: AuditEntry, *, for_superuser: bool) -> str:
    if entry.actor_name:
        return A_SUPERUSER if entry.by_superuser and not for_superuser else entry.actor_name
    if entry.topic == Topic.SIGN_INS or entry.action.endswith("_requested"):
        return "A visitor"
    return "The server" if entry.action.endswith(".expired") else "Command line"


def lines(details: Mapping[str, Any]) -> Iterator[str]:
    for key, value in details.items():
        if key == "changes":
            yield from map(_change, value)
        else:
            yield f"{phrase(key)}: {_value(value)}"


def _change(change: Mapping[str, Any]) -> str:
    if "old" in change:
        told = f"{_value(change['old'])} → {_value(change['new'])}"
    elif "new" in change:
        told = _value(change["new"])
    else:
        told = "; ".join(f"{key} {_value(change[key])}" for key in ("added", "removed") if key in change)
    return f"{phrase(change['field'])}: {told or 'a new value, not recorded'}"


def _value(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case None | "" | []:
            return "none"
        case list():
            return ", ".join(map(_value, value))
        case dict():
            return ", ".join(f"{key} {_value(each)}" for key, each in value.items())
    return str(value)
