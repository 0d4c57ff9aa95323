"""The REST routes."""

from typing import Annotated

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router

from chatapp.api import context
from chatapp.api.responses import success
from chatapp.conversations import actions as conversations
from chatapp.conversations import queries, snapshots
from chatapp.conversations.actions import Changes
from chatapp.knowledge import sources
from chatapp.models import User
from chatapp.runs import actions as runs
from chatapp.runs import approvals
from chatapp.sockets.requests import NewMessage, Request, Result, RunOptions, Verdict

router = Router()


class Call(HttpRequest):
    auth: User


class NewConversation(Request):
    title: str | None = None
    agent: str | None = None
    model: str | None = None
    instructions: str | None = None


class ConversationChanges(NewConversation):
    archived: bool | None = None
    always_approved: list[str] | None = None


_NOTHING_CHOSEN = NewConversation()
_NO_OPTIONS = RunOptions()


@router.post("/conversations")
def create_conversation(request: Call, body: NewConversation = _NOTHING_CHOSEN) -> HttpResponse:
    body = context.fill_in(body, request.headers)
    conversation = conversations.create(
        request.auth, Changes(**dict(body)), is_eval=context.is_eval(request.headers)
    )
    return success(snapshots.take(conversation.id), 201)


@router.get("/conversations")
def list_conversations(
    request: Call,
    q: str = "",
    archived: bool = False,
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=queries.MOST_PER_PAGE)] = queries.PAGE,
) -> HttpResponse:
    page = queries.recent(request.auth, search=q, archived=archived, evals=True, cursor=cursor, limit=limit)
    return success(page)


@router.get("/conversations/{conversation_id}")
def get_conversation(
    request: Call,
    conversation_id: str,
    before: str | None = None,
    turns: Annotated[int, Query(ge=1, le=snapshots.MOST_TURNS)] = snapshots.TURNS,
) -> HttpResponse:
    conversation = queries.find(request.auth, conversation_id)
    return success(snapshots.take(conversation.id, before=before, turns=turns))


@router.patch("/conversations/{conversation_id}")
def update_conversation(request: Call, conversation_id: str, body: ConversationChanges) -> HttpResponse:
    conversation = queries.find(request.auth, conversation_id)
    body = context.fill_in(body, request.headers)
    approvals.change_settings(conversation.id, Changes(**dict(body)))
    return success(snapshots.take(conversation.id))


@router.delete("/conversations/{conversation_id}")
def delete_conversation(request: Call, conversation_id: str) -> HttpResponse:
    runs.delete_conversation(queries.find(request.auth, conversation_id).id)
    return HttpResponse(status=204)


@router.post("/conversations/{conversation_id}/clear")
def clear_history(request: Call, conversation_id: str) -> HttpResponse:
    conversation = queries.find(request.auth, conversation_id)
    conversations.clear_history(conversation.id)
    return success(snapshots.take(conversation.id))


@router.post("/conversations/{conversation_id}/messages")
def send_message(request: Call, conversation_id: str, body: NewMessage) -> HttpResponse:
    body = context.fill_in(body, request.headers)
    return success(runs.send(request.auth, body.question(conversation_id)).public(), 202)


@router.post("/runs/{run_id}/cancel")
def cancel_run(request: Call, run_id: str) -> HttpResponse:
    return success({"status": runs.cancel(request.auth, run_id)})


@router.post("/runs/{run_id}/steer")
def steer_run(request: Call, run_id: str) -> HttpResponse:
    return success({"status": runs.steer(request.auth, run_id)})


@router.post("/approvals/{tool_execution_id}")
def approve(request: Call, tool_execution_id: str, body: Verdict) -> HttpResponse:
    return success(body.apply(request.auth, tool_execution_id))


@router.post("/tool_results/{tool_execution_id}")
def give_tool_result(request: Call, tool_execution_id: str, body: Result) -> HttpResponse:
    return success(body.apply(request.auth, tool_execution_id))


@router.get("/sources/{source_id}")
def get_source(request: Call, source_id: str) -> HttpResponse:
    return success(sources.open_for(request.auth, queries.parse_id(source_id, sources.NO_SUCH_SOURCE)))


@router.post("/runs/{run_id}/retry")
def retry_run(request: Call, run_id: str, body: RunOptions = _NO_OPTIONS) -> HttpResponse:
    return success(runs.retry(request.auth, run_id, body.mcp_headers, body.wishes()).public(), 202)
