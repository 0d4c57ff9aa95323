"""Imports, exports and forks."""

from dataclasses import dataclass

from django.http import HttpResponse, HttpResponseBase

from chatapp.api.conversations import after_change
from chatapp.api.paging import Page
from chatapp.api.responses import success
from chatapp.api.routing import Call, Raw, Routes
from chatapp.conversations.snapshots import Snapshot
from chatapp.porting import downloads, exports, forks
from chatapp.porting.importing import jobs
from chatapp.sockets.requests import Request

route = Routes("Import and export", "Conversations as files, and as copies.")


class Fork(Request):
    message_id: str | None = None


@dataclass(frozen=True)
class ImportUpload:
    file: bytes
    """An export of chatapp, ChatGPT, Claude or Open WebUI, as JSON or ZIP."""


_AT_THE_END = Fork()
_ARCHIVES = ("application/json", "application/zip")


@route("POST /conversations/{conversation_id}/fork", "manage", gives=Snapshot, status=201)
def fork_conversation(request: Call, conversation_id: str, body: Fork = _AT_THE_END) -> HttpResponse:
    """Fork a conversation

    A new one, with the branch up to `message_id`, or else with the current branch.
    """
    return success(after_change(request, forks.fork(request.auth, conversation_id, body.message_id).id), 201)


@route(
    "GET /conversations/{conversation_id}/export",
    "read",
    gives=Raw("The export.", (*_ARCHIVES, "text/markdown")),
)
def export_conversation(request: Call, conversation_id: str, format: str = "json") -> HttpResponseBase:
    """Export a conversation

    The `format` is `json`, `zip` (with its files) or `markdown` (the current branch).
    """
    return downloads.response(exports.one(request.auth, conversation_id, format))


@route("GET /export", "read", gives=Raw("The export.", _ARCHIVES))
def export_everything(request: Call, format: str = "zip") -> HttpResponseBase:
    """Export all conversations

    The `format` is `zip` or `json`.
    """
    return downloads.response(exports.everything(request.auth, format))


@route("POST /imports", "manage", gives=jobs.Status, status=202, form=ImportUpload)
def start_import(request: Call) -> HttpResponse:
    """Start an import

    It goes on in the background. A user has one at a time.
    """
    return success(jobs.Status.of(jobs.add(request.auth, request.FILES.getlist("file"))).plain(), 202)


@route("GET /imports", "read", "manage", gives=Page[jobs.Status])
def list_imports(request: Call) -> HttpResponse:
    """List imports

    The last ten, the newest first, on one page.
    """
    return success(Page([status.plain() for status in jobs.latest(request.auth)]))


@route("GET /imports/{import_id}", "read", "manage", gives=jobs.Status)
def get_import(request: Call, import_id: str) -> HttpResponse:
    """Get an import"""
    return success(jobs.Status.of(jobs.find(request.auth, import_id)).plain())


@route("POST /imports/{import_id}/stop", "manage", gives=jobs.Status)
def stop_import(request: Call, import_id: str) -> HttpResponse:
    """Stop an import

    What has been imported stays.
    """
    return success(jobs.Status.of(jobs.stop(request.auth, import_id)).plain())
