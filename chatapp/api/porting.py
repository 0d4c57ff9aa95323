"""Imports, exports and forks."""

from django.http import HttpResponse, HttpResponseBase
from ninja import Router

from chatapp.api.responses import success
from chatapp.api.routes import Call
from chatapp.conversations import snapshots
from chatapp.porting import downloads, exports, forks
from chatapp.porting.importing import jobs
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


@router.post("/imports")
def start_import(request: Call) -> HttpResponse:
    return success(jobs.Status.of(jobs.add(request.auth, request.FILES.getlist("file"))).plain(), 202)


@router.get("/imports")
def list_imports(request: Call) -> HttpResponse:
    return success({"items": [status.plain() for status in jobs.latest(request.auth)]})


@router.get("/imports/{import_id}")
def get_import(request: Call, import_id: str) -> HttpResponse:
    return success(jobs.Status.of(jobs.find(request.auth, import_id)).plain())


@router.post("/imports/{import_id}/stop")
def stop_import(request: Call, import_id: str) -> HttpResponse:
    return success(jobs.Status.of(jobs.stop(request.auth, import_id)).plain())
