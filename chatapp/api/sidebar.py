"""The list of conversations as the sidebar has it, its folders, and changing many conversations at once."""

from django.http import HttpResponse
from ninja import Router

from chatapp.api.responses import success
from chatapp.api.routes import Call
from chatapp.conversations import folders, listing
from chatapp.models import Folder
from chatapp.runs import tidying
from chatapp.sockets.requests import Request

router = Router()


class FolderName(Request):
    name: str


class Tidying(Request):
    action: tidying.Action
    ids: list[str]
    folder_id: str | None = None


@router.get("/sidebar")
def get_sidebar(request: Call) -> HttpResponse:
    return success(listing.take(request.auth))


@router.post("/sidebar")
def change_conversations(request: Call, body: Tidying) -> HttpResponse:
    return success({"count": tidying.apply(request.auth, body.action, body.ids, body.folder_id)})


@router.get("/sidebar/{shelf}")
def get_shelf(request: Call, shelf: str, cursor: str | None = None) -> HttpResponse:
    return success(listing.shelf(request.auth, shelf, cursor))


@router.get("/folders")
def list_folders(request: Call) -> HttpResponse:
    return success({"items": listing.folder_summaries(request.auth)})


@router.post("/folders")
def create_folder(request: Call, body: FolderName) -> HttpResponse:
    return success(_public(folders.create(request.auth, body.name)), 201)


@router.patch("/folders/{folder_id}")
def rename_folder(request: Call, folder_id: str, body: FolderName) -> HttpResponse:
    return success(_public(folders.rename(request.auth, folder_id, body.name)))


@router.delete("/folders/{folder_id}")
def delete_folder(request: Call, folder_id: str) -> HttpResponse:
    folders.delete(request.auth, folder_id)
    return HttpResponse(status=204)


def _public(folder: Folder) -> dict[str, object]:
    return {"id": folder.id, "name": folder.name}
