"""What the names mean that many routes and types share. Any other is described where it is declared."""

from typing import Any

from chatapp.core import limits
from chatapp.knowledge.attachments import uploads
from chatapp.runs import client_tools

_WAIT = "Answer only when the run has ended, or waits for an approval or for a result of yours."
_WAIT_SECONDS = "After this long the answer is 202, with the state so far. The run goes on."

IDENTITY = ("X-User-Id", "X-Tenant-Id")
"""The headers that every route reads."""
HEADERS = {
    "X-User-Id": "With a service token: act for this end user of its tenant, who is created on first use.",
    "X-Tenant-Id": "Refuses the request unless the token belongs to the tenant of this short name.",
    "X-Session-Id": "Stands in for `conversation_id`.",
    "X-Agent-Schema": "Stands in for `agent`.",
    "X-Model-Name": "Stands in for `model`.",
    "X-Is-Eval": "`true` marks a new conversation as an evaluation, which stays out of the sidebar.",
    "Last-Event-ID": "As `after`, and before it. A browser sends it when it reconnects.",
}
PARAMETERS = {
    "cursor": "The `next` of the page before.",
    "limit": "The most items to give.",
    "q": "The words to find.",
    "wait": _WAIT,
    "wait_seconds": _WAIT_SECONDS,
    "turns": "The most turns to give. A page of very long ones holds fewer.",
    "line": "Where to begin. Take it and `column` from an excerpt's `next`.",
    "lines": "The most lines to give.",
    "shelf": "`recent`, `pinned`, `archive` or a folder's id.",
    "key": "The end of the link's address.",
}
_READ = {
    "content": f"Up to {limits.MESSAGE_CHARS:,} characters. It may be empty if there are attachments.",
    "conversation_id": "Absent: a new conversation.",
    "agent": "By name. It stays for later messages.",
    "model": "By name. It stays for later messages. Empty: the agent's own.",
    "instructions": "Given to the model after the agent's own. They stay until they are replaced.",
    "client_id": "The same one again stores nothing new, and gets the first run. It makes a repeat safe.",
    "no_tools": "Offers the model no tools, for this run.",
    "attachments": f"Up to {limits.ATTACHMENTS} uploads' ids, or texts.",
    "steer": "If a run is under way, hands the message to it.",
    "tools": f"Up to {client_tools.MOST} that you run yourself. Their calls come in `client_calls`.",
    "mcp_headers": "By MCP server, your own headers for this run.",
    "wait": _WAIT,
    "wait_seconds": _WAIT_SECONDS,
    "always_approved": "The whole list of tools that no longer ask in this conversation.",
    "reason": "The model reads it, with a denial.",
    "always": "With an approval: this tool no longer asks in this conversation.",
    "output": "The tool's result: any JSON.",
    "error": "Why the tool failed.",
}
_FIELDS = {
    **dict.fromkeys(["NewConversation", "ConversationChanges"], _READ),
    "InlineAttachment": {"type": f"One of `{'`, `'.join(uploads.TYPES)}`."},
    "ToolDefinition": {"parameters": "A JSON Schema of an object.", "function": "As OpenAI wraps a tool."},
    "Message": {
        "content": "For a tool message, its result or error.",
        "phase": "Where an assistant's text stands: before, between or after calls, or in a run with none.",
        "truncated": "The answer reached its length limit, or the tool's result was cut.",
        "step_id": "Shared by the text and the calls of one model response.",
        "previous_id": "The message before it on its branch.",
        "parent_message_id": "For a member's message, the call that asked.",
        "steered": "A user's message that joined a run under way.",
        "output": "A structured answer, or a council's ballot or tally.",
        "citations": "The sources that its text cites.",
    },
    "Conversation": {"seq": "The last event that it reflects.", "has_more": "There are earlier turns."},
    "SearchHit": {"message_id": "Null where the title was found."},
    "Usage": {"estimated": "The model did not report all of it."},
}
_TYPES = {
    "Conversation": "A conversation as of one `seq`.",
    "Sidebar": "The folders, and the first page of two shelves.",
    "Source": "A passage that a turn retrieved. Its text has a route of its own.",
}
_PAGE = {"next": "The `cursor` of the following page, or null on the last."}
_LAST = ("wait", "wait_seconds", "tools", "mcp_headers")


def explain(name: str, schema: dict[str, Any]) -> None:
    if name in _TYPES:
        schema["description"] = _TYPES[name]
    fields = schema.get("properties", {})
    meanings = _READ if name.endswith("Request") else _PAGE if "items" in fields else _FIELDS.get(name, {})
    for field in fields.keys() & meanings.keys():
        fields[field]["description"] = meanings[field]
    if name.endswith("Request"):  # A base class's options would come before the content.
        fields |= {field: fields.pop(field) for field in _LAST if field in fields}
