"""The list of conversations as the sidebar has it, its folders, and changing many conversations at once."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field

from chatapp.api import paging
from chatapp.api.paging import Limit, Page
from chatapp.api.responses import success
from chatapp.api.routing import Call, Routes
from chatapp.conversations import folders, listing
from chatapp.conversations.queries import Summary
from chatapp.models import Folder
from chatapp.runs import tidying
from chatapp.sockets.requests import Request

route = Routes(
    "Sidebar", "The list as the page has it, without evaluations. A conversation stands on one shelf."
)


class FolderName(Request):
    name: str


class Tidying(Request):
    action: tidying.Action
    ids: list[str]
    folder_id: Annotated[str | None, Field(description="For `move`. Absent: out of any folder.")] = None


@dataclass(frozen=True)
class Changed:
    count: int


@dataclass(frozen=True)
class FolderRecord:
    id: UUID
    name: str


@route("GET /sidebar", "read", gives=listing.Listing)
def get_sidebar(request: Call) -> HttpResponse:
    """Get the sidebar"""
    return success(listing.take(request.auth))


@route("POST /sidebar", "manage", gives=Changed)
def change_conversations(request: Call, body: Tidying) -> HttpResponse:
    """Pin, move, archive or delete conversations

    All of them or, if one is not found, none. `restore` undoes a `delete` for ten minutes.
    """
    return success(Changed(tidying.apply(request.auth, body.action, body.ids, body.folder_id)))


@route("GET /sidebar/{shelf}", "read", gives=Page[Summary])
def get_shelf(
    request: Call, shelf: str, cursor: str | None = None, limit: Limit = paging.PAGE
) -> HttpResponse:
    """List a shelf"""
    return success(listing.shelf(request.auth, shelf, cursor, limit))


@route("GET /folders", "read", gives=Page[listing.FolderSummary])
def list_folders(request: Call) -> HttpResponse:
    """List folders

    By name, on one page.
    """
    return success(Page(listing.folder_summaries(request.auth)))


@route("POST /folders", "manage", gives=FolderRecord, status=201)
def create_folder(request: Call, body: FolderName) -> HttpResponse:
    """Create a folder"""
    return success(_public(folders.create(request.auth, body.name)), 201)


@route("PATCH /folders/{folder_id}", "manage", gives=FolderRecord)
def rename_folder(request: Call, folder_id: str, body: FolderName) -> HttpResponse:
    """Rename a folder"""
    return success(_public(folders.rename(request.auth, folder_id, body.name)))


@route("DELETE /folders/{folder_id}", "manage")
def delete_folder(request: Call, folder_id: str) -> HttpResponse:
    """Delete a folder

    Its conversations stay.
    """
    folders.delete(request.auth, folder_id)
    return HttpResponse(status=204)


def _public(folder: Folder) -> FolderRecord:
    return FolderRecord(folder.id, folder.name)
