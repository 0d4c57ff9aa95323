"""The REST routes that send a message, or ask one again."""

from django.http import HttpResponse

from chatapp.api import context, waiting
from chatapp.api.conversations import CHOICES
from chatapp.api.responses import success
from chatapp.api.routing import Call, Routes
from chatapp.api.waiting import STARTS_A_RUN, Patience
from chatapp.conversations import snapshots, switching
from chatapp.conversations.snapshots import Snapshot
from chatapp.runs import actions, branches
from chatapp.sockets.requests import Again, NewMessage, NewWording

route = Routes(
    "Messages",
    "A message starts a run, which belongs to the server and goes on if the caller leaves. "
    "The response comes at once, or with `wait` when the run has ended or needs the caller.",
)


class MessageRequest(Patience, NewMessage):
    pass


class AddressedMessageRequest(MessageRequest):
    conversation_id: str | None = None


class EditRequest(Patience, NewWording):
    pass


class AnswerRequest(Patience, Again):
    pass


_AS_BEFORE = AnswerRequest()


@route("POST /messages", "chat", gives=STARTS_A_RUN, headers=("X-Session-Id", *CHOICES, "X-Is-Eval"))
def send_message(request: Call, body: AddressedMessageRequest) -> HttpResponse:
    """Send a message

    It starts a new conversation, unless `conversation_id` or `X-Session-Id` names one.
    """
    body = context.fill_in(body, request.headers)
    question = body.question(body.conversation_id, is_eval=context.is_eval(request.headers))
    return waiting.after_start(request, actions.send(request.auth, question), body)


@route("POST /conversations/{conversation_id}/messages", "chat", gives=STARTS_A_RUN, headers=CHOICES)
def send_to_conversation(request: Call, conversation_id: str, body: MessageRequest) -> HttpResponse:
    """Send a message to a conversation

    While another run is unfinished it waits its turn, or with `steer` is handed to that run.
    """
    question = context.fill_in(body, request.headers).question(conversation_id)
    return waiting.after_start(request, actions.send(request.auth, question), body)


@route("POST /messages/{message_id}/edit", "chat", gives=STARTS_A_RUN, headers=CHOICES)
def edit_question(request: Call, message_id: str, body: EditRequest) -> HttpResponse:
    """Edit a question

    The new wording starts a branch, and the old one stays.
    """
    again = context.fill_in(body, request.headers).of(message_id)
    return waiting.after_start(request, branches.edit(request.auth, again, body.content), body)


@route("POST /messages/{message_id}/regenerate", "chat", gives=STARTS_A_RUN, headers=CHOICES)
def regenerate_answer(request: Call, message_id: str, body: AnswerRequest = _AS_BEFORE) -> HttpResponse:
    """Answer again

    Name any message of the turn. The new answer starts a branch.
    """
    again = context.fill_in(body, request.headers).of(message_id)
    return waiting.after_start(request, branches.regenerate(request.auth, again), body)


@route("POST /messages/{message_id}/continue", "chat", gives=STARTS_A_RUN, headers=CHOICES)
def continue_answer(request: Call, message_id: str, body: AnswerRequest = _AS_BEFORE) -> HttpResponse:
    """Continue an answer

    Name the branch's last message, if it is `truncated`. The turn's `answer` is only what is added.
    """
    again = context.fill_in(body, request.headers).of(message_id)
    return waiting.after_start(request, branches.go_on(request.auth, again), body)


@route("POST /messages/{message_id}/switch", "chat", gives=Snapshot)
def switch_branch(request: Call, message_id: str) -> HttpResponse:
    """Switch to a message's branch"""
    return success(snapshots.take(switching.switch(request.auth, message_id).id))
