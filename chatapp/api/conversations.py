"""The REST routes for conversations."""

from dataclasses import replace
from typing import Annotated, Any
from uuid import UUID

from django.http import HttpResponse
from ninja import Query

from chatapp.api import context, paging
from chatapp.api.paging import Limit, Page
from chatapp.api.responses import success
from chatapp.api.routing import Call, Routes
from chatapp.conversations import actions, queries, snapshots, stretches, switching
from chatapp.conversations.actions import Changes
from chatapp.conversations.search import hits
from chatapp.conversations.snapshots import Snapshot
from chatapp.core.errors import Invalid, NotFound
from chatapp.models import Message
from chatapp.runs import approvals, tidying
from chatapp.sockets.requests import Request, Subscribe

route = Routes(
    "Conversations", "A conversation holds a tree of messages, of which one branch is the current."
)
CHOICES = ("X-Agent-Schema", "X-Model-Name")


class NewConversation(Request):
    title: str | None = None
    agent: str | None = None
    model: str | None = None
    instructions: str | None = None


class ConversationChanges(NewConversation):
    archived: bool | None = None
    always_approved: list[str] | None = None


_NOTHING_CHOSEN = NewConversation()


@route("POST /conversations", "chat", gives=Snapshot, status=201, headers=(*CHOICES, "X-Is-Eval"))
def create_conversation(request: Call, body: NewConversation = _NOTHING_CHOSEN) -> HttpResponse:
    """Create an empty conversation"""
    changes = Changes(**dict(context.fill_in(body, request.headers)))
    conversation = actions.create(request.auth, changes, is_eval=context.is_eval(request.headers))
    return success(snapshots.take(conversation.id), 201)


@route("GET /conversations", "read", gives=Page[queries.Summary])
def list_conversations(
    request: Call,
    q: Annotated[str, Query(description="Keeps those whose title or messages match.")] = "",
    archived: Annotated[bool, Query(description="Lists the archive instead.")] = False,
    cursor: str | None = None,
    limit: Limit = paging.PAGE,
) -> HttpResponse:
    """List conversations

    The most recently active first, evaluations included.
    """
    page = queries.recent(request.auth, search=q, archived=archived, evals=True, cursor=cursor, limit=limit)
    return success(page)


@route("GET /conversations/{conversation_id}", "read", gives=Snapshot)
def get_conversation(
    request: Call,
    conversation_id: str,
    before: Annotated[str | None, Query(description="A page's `before`, or any question's id.")] = None,
    around: Annotated[str | None, Query(description="A message to show, such as a search's hit.")] = None,
    turns: Annotated[int, Query(ge=1, le=snapshots.MOST_TURNS)] = snapshots.TURNS,
) -> HttpResponse:
    """Get a conversation

    The last turns of its current branch. All is as of `seq`, so the later events go on exactly from here.
    """
    conversation = queries.find(request.auth, conversation_id)
    if before and around:
        raise Invalid("before and around: give only one of them.")
    page = snapshots.take(conversation.id, before=before, turns=turns)
    return success(_around(switching.find_message(request.auth, around), page, turns) if around else page)


@route("PATCH /conversations/{conversation_id}", "manage", gives=Snapshot, headers=CHOICES)
def update_conversation(request: Call, conversation_id: str, body: ConversationChanges) -> HttpResponse:
    """Change a conversation

    The agent, model and instructions also apply to messages that wait. `always_approved` approves the open
    calls of those tools, so naming any needs the scope `chat` too.
    """
    conversation = queries.find(request.auth, conversation_id)
    if body.always_approved:
        request.caller.require("chat")
    approvals.change_settings(conversation.id, Changes(**dict(context.fill_in(body, request.headers))))
    return success(after_change(request, conversation.id))


@route("DELETE /conversations/{conversation_id}", "manage")
def delete_conversation(request: Call, conversation_id: str) -> HttpResponse:
    """Erase a conversation

    At once, with its runs stopped. `POST /sidebar` has a delete that can be undone.
    Under a legal hold it is hidden, and erased when the hold ends.
    """
    tidying.erase(request.auth, conversation_id)
    return HttpResponse(status=204)


@route("POST /conversations/{conversation_id}/clear", "chat", "manage", gives=Snapshot)
def clear_history(request: Call, conversation_id: str) -> HttpResponse:
    """Clear the history

    The model forgets it. The transcript and the instructions stay. Not while a run is unfinished.
    """
    conversation = queries.find(request.auth, conversation_id)
    actions.clear_history(conversation.id)
    return success(after_change(request, conversation.id))


@route("GET /search", "read", gives=hits.Hits)
def search_messages(
    request: Call,
    q: str,
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=hits.MOST_PER_PAGE)] = hits.PAGE,
) -> HttpResponse:
    """Search all messages

    Titles first, then the messages of all branches; the newest first.
    """
    return success(hits.find(request.auth, q, evals=True, cursor=cursor, limit=limit))


def after_change(request: Call, conversation_id: UUID) -> Snapshot:
    """Without its content for a token that may not follow it, or an empty change would be a way to read."""
    snapshot = snapshots.take(conversation_id)
    if not set(Subscribe.any_scope).isdisjoint(request.caller.token.scopes):
        return snapshot
    emptied: dict[str, Any] = {name: [] for name, value in vars(snapshot).items() if isinstance(value, list)}
    del emptied["always_approved"]
    return replace(snapshot, **emptied, summary=None, has_more=False, before=None)


def _around(message: Message, latest: Snapshot, turns: int) -> Snapshot:
    if any(each.id == message.id for each in latest.messages):
        return latest
    half = turns // 2
    if latest.before and (found := stretches.take(message, latest.before, turns=turns - half, earlier=half)):
        return found[0]
    raise NotFound("around: the message is not on this conversation's current branch. Switch to it first.")
