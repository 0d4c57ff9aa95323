"""Imports, exports and forks."""

from django.http import HttpResponse, HttpResponseBase
from ninja import Router

from chatapp.api.responses import success
from chatapp.api.routes import Call
from chatapp.conversations import snapshots
from chatapp.porting import downloads, exports, forks
from chatapp.sockets.requests import Request

router = Router()


class Fork(Request):
    message_id: str | None = None


_AT_THE_END = Fork()


@router.post("/conversations/{conversation_id}/fork")
def fork_conversation(request: Call, conversation_id: str, body: Fork = _AT_THE_END) -> HttpResponse:
    return success(snapshots.take(forks.fork(request.auth, conversation_id, body.message_id).id), 201)


@router.get("/conversations/{conversation_id}/export")
def export_conversation(request: Call, conversation_id: str, format: str = "json") -> HttpResponseBase:
    return downloads.response(exports.one(request.auth, conversation_id, format))


@router.get("/export")
def export_everything(request: Call, format: str = "zip") -> HttpResponseBase:
    return downloads.response(exports.everything(request.auth, format))
