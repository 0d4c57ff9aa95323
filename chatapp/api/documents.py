"""The REST routes for collections and their documents."""

from collections.abc import Sequence
from typing import Annotated, Any

from django.db.models import prefetch_related_objects
from django.http import HttpResponse, HttpResponseBase
from ninja import Query, Router

from chatapp.api.responses import success
from chatapp.api.routes import Call
from chatapp.core import limits
from chatapp.core.errors import Forbidden, Invalid, TooLarge
from chatapp.core.text import clean, shorten
from chatapp.knowledge import collections, documents, downloads, excerpts, search
from chatapp.models import Collection, Document, User
from chatapp.models.transactions import writing
from chatapp.sockets.requests import Request

PAGE = 50
MOST_PER_PAGE = 200
MOST_HITS = 50
_COLLECTION = "/collections/{collection_id}"
_DOCUMENT = _COLLECTION + "/documents/{document_id}"

router = Router()


class CollectionChanges(Request):
    name: str | None = None
    description: str | None = None
    restricted: bool | None = None
    groups: list[str] | None = None


class NewCollection(CollectionChanges):
    name: str
    shared: bool = False


@router.get("/collections")
def list_collections(request: Call) -> HttpResponse:
    return success({"items": _collections(request.auth, list(collections.listed(request.auth)))})


@router.post("/collections")
def create_collection(request: Call, body: NewCollection) -> HttpResponse:
    user = request.auth
    if body.shared and not user.is_staff:
        raise Forbidden("Only staff may create a shared collection.")
    with writing():
        collection = collections.create(user.tenant_id, body.name, owner=None if body.shared else user)
        collections.update(collection, **body.model_dump(exclude={"name", "shared"}))
    return success(_collections(user, [collection])[0], 201)


@router.get(_COLLECTION)
def get_collection(request: Call, collection_id: str) -> HttpResponse:
    return success(_collections(request.auth, [collections.find(request.auth, collection_id)])[0])


@router.patch(_COLLECTION)
def update_collection(request: Call, collection_id: str, body: CollectionChanges) -> HttpResponse:
    collection = collections.find_to_manage(request.auth, collection_id)
    collections.update(collection, **dict(body))
    return success(_collections(request.auth, [collection])[0])


@router.delete(_COLLECTION)
def delete_collection(request: Call, collection_id: str) -> HttpResponse:
    collections.delete(collections.find_to_manage(request.auth, collection_id))
    return HttpResponse(status=204)


@router.get(_COLLECTION + "/search")
def search_collection(
    request: Call, collection_id: str, q: str, limit: Annotated[int, Query(ge=1, le=MOST_HITS)] = 8
) -> HttpResponse:
    collection = collections.find(request.auth, collection_id)
    if not (q := clean(q.strip())):
        raise Invalid("q: the search is empty.")
    if len(q) > limits.SEARCH_CHARS:
        raise TooLarge(f"q: a search holds up to {limits.SEARCH_CHARS:,} characters.")
    found = search.find_for_view(collection, q, limit)
    return success({"items": [_hit(hit) for hit in found.hits], "note": found.note})


@router.get(_COLLECTION + "/documents")
def list_documents(
    request: Call,
    collection_id: str,
    state: Document.State | None = None,
    cursor: str = "",
    limit: Annotated[int, Query(ge=1, le=MOST_PER_PAGE)] = PAGE,
) -> HttpResponse:
    found = collections.find(request.auth, collection_id).documents.order_by("path")
    if state:
        found = found.filter(state=state)
    if cursor:
        found = found.filter(path__gt=_path_in(cursor))
    page = list(found[: limit + 1])
    # In hexadecimal, so that it needs no quoting in a URL.
    following = page[limit - 1].path.encode().hex() if len(page) > limit else None
    return success({"items": [_document(each) for each in page[:limit]], "next": following})


@router.post(_COLLECTION + "/documents")
def upload_documents(request: Call, collection_id: str) -> HttpResponse:
    collection = collections.find_to_manage(request.auth, collection_id)
    files, given = request.FILES.getlist("file"), request.POST.getlist("path")
    if unknown := (request.FILES.keys() - {"file"}) or (request.POST.keys() - {"path", "file"}):
        raise Invalid(f"{shorten(clean(min(unknown)), 80)}: there is no such field. Send files as `file`.")
    if not files or "file" in request.POST:
        raise Invalid("file: send one or more, each with a file name, as multipart/form-data.")
    if given and len(given) != len(files):
        raise Invalid("path: give one for each file, or none.")
    outcome = documents.upload(
        collection, list(zip(given or [f.name or "" for f in files], files, strict=True))
    )
    if not outcome.added:
        raise type(outcome.refused[0].error)(" ".join(map(str, outcome.refused)))
    items = [_document(each.document) | {"changed": each.changed} for each in outcome.added]
    refused = [{"path": r.path, "code": r.error.code, "message": r.error.message} for r in outcome.refused]
    return success({"items": items, "refused": refused}, 202)


@router.get(_DOCUMENT)
def get_document(request: Call, collection_id: str, document_id: str) -> HttpResponse:
    return success(_document(documents.find(collections.find(request.auth, collection_id), document_id)))


@router.delete(_DOCUMENT)
def delete_document(request: Call, collection_id: str, document_id: str) -> HttpResponse:
    documents.remove(documents.find(collections.find_to_manage(request.auth, collection_id), document_id))
    return HttpResponse(status=204)


@router.get(_DOCUMENT + "/file")
def download_document(request: Call, collection_id: str, document_id: str) -> HttpResponseBase:
    document = documents.find(collections.find(request.auth, collection_id), document_id)
    return downloads.response(document.file, document.path)


@router.get(_DOCUMENT + "/text")
def read_document(
    request: Call,
    collection_id: str,
    document_id: str,
    line: Annotated[int, Query(ge=1)] = 1,
    column: Annotated[int, Query(ge=1)] = 1,
    lines: Annotated[int, Query(ge=1, le=excerpts.MOST_LINES)] = excerpts.LINES,
) -> HttpResponse:
    document = documents.find(collections.find(request.auth, collection_id), document_id)
    return success(excerpts.take(document, excerpts.Place(line, column), lines))


def _collections(user: User, shown: Sequence[Collection]) -> list[dict[str, Any]]:
    counts = collections.counts(shown)
    prefetch_related_objects(shown, "groups")
    return [
        {
            "id": each.pk,
            "name": each.name,
            "folder": each.folder,
            "description": each.description,
            "shared": each.owner_id is None,
            "restricted": each.restricted,
            "groups": [group.name for group in each.groups.all()] if user.is_staff else None,
            "may_manage": collections.may_manage(user, each),
            "documents": counts[each.pk],
            "created_at": each.created_at,
        }
        for each in shown
    ]


def _document(document: Document) -> dict[str, Any]:
    fields = ("id", "collection_id", "path", "size", "sha256", "state", "lines", "pages", "updated_at")
    return {name: getattr(document, name) for name in fields} | {"error": document.error or None}


def _hit(hit: search.Hit) -> dict[str, Any]:
    fields = ("document_id", "heading", "page", "first_line", "last_line", "text")
    about = {"path": hit.chunk.document.path, "relevant": hit.relevant}
    return about | {name: getattr(hit.chunk, name) for name in fields}


def _path_in(cursor: str) -> str:
    try:
        return clean(bytes.fromhex(cursor).decode())
    except ValueError:
        raise Invalid("cursor: not the `next` of an earlier page.") from None
