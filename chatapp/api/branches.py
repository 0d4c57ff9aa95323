"""Moving between a conversation's branches, making new ones, and what an answer can be asked with."""

from django.http import HttpResponse
from ninja import Router

from chatapp.accounts import instructions
from chatapp.agents import chat_models
from chatapp.agents import queries as agents
from chatapp.api import context
from chatapp.api.responses import success
from chatapp.api.routes import Call
from chatapp.conversations import snapshots, switching
from chatapp.runs import branches
from chatapp.sockets.requests import Again, NewWording, Request

router = Router()
_AS_BEFORE = Again()


class Instructions(Request):
    instructions: str


@router.post("/messages/{message_id}/edit")
def edit_question(request: Call, message_id: str, body: NewWording) -> HttpResponse:
    again = context.fill_in(body, request.headers).of(message_id)
    return success(branches.edit(request.auth, again, body.content).public(), 202)


@router.post("/messages/{message_id}/regenerate")
def regenerate_answer(request: Call, message_id: str, body: Again = _AS_BEFORE) -> HttpResponse:
    again = context.fill_in(body, request.headers).of(message_id)
    return success(branches.regenerate(request.auth, again).public(), 202)


@router.post("/messages/{message_id}/continue")
def continue_answer(request: Call, message_id: str, body: Again = _AS_BEFORE) -> HttpResponse:
    again = context.fill_in(body, request.headers).of(message_id)
    return success(branches.go_on(request.auth, again).public(), 202)


@router.post("/messages/{message_id}/switch")
def switch_branch(request: Call, message_id: str) -> HttpResponse:
    return success(snapshots.take(switching.switch(request.auth, message_id).id))


@router.get("/choices")
def list_choices(request: Call) -> HttpResponse:
    described = [
        {"name": agent.name, "description": agent.description, "user_instructions": agent.user_instructions}
        for agent in agents.choices(request.auth)
    ]
    return success({"agents": described, "models": chat_models.choices(request.auth.tenant_id)})


@router.get("/account/instructions")
def get_instructions(request: Call) -> HttpResponse:
    return success({"instructions": request.auth.instructions})


@router.put("/account/instructions")
def put_instructions(request: Call, body: Instructions) -> HttpResponse:
    instructions.change(request.auth, body.instructions)
    return success({"instructions": request.auth.instructions})
