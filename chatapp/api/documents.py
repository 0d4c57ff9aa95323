"""The REST routes for documents, and for the passages that answers cite."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Self
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from ninja import Query

from chatapp.api import paging
from chatapp.api.paging import Limit, Page
from chatapp.api.responses import success
from chatapp.api.routing import Call, Raw, Routes
from chatapp.conversations.queries import parse_id
from chatapp.core.errors import ErrorCode, Invalid
from chatapp.core.text import clean, shorten
from chatapp.knowledge import collections, documents, downloads, excerpts, sources
from chatapp.models import Document

route = Routes("Documents", "A document is read in the background, and is found once that is done.")
_DOCUMENTS = "/collections/{collection_id}/documents"
Position = Annotated[int, Query(ge=1)]
Lines = Annotated[int, Query(ge=1, le=excerpts.MOST_LINES)]


@dataclass(frozen=True)
class DocumentRecord:
    id: UUID
    collection_id: UUID
    path: str
    size: int
    sha256: str
    state: Document.State
    lines: int
    pages: int | None
    updated_at: datetime
    error: str | None

    @classmethod
    def of(cls, row: Document, **more: Any) -> Self:
        fields = {name: getattr(row, name) for name in DocumentRecord.__dataclass_fields__}
        fields["error"] = row.error or None
        return cls(**fields, **more)


@dataclass(frozen=True)
class DocumentUpload:
    file: list[bytes]
    path: list[str] = field(default_factory=list)
    """One for each file, or none to use their names. A file replaces the document at its path."""


@dataclass(frozen=True)
class AddedDocument(DocumentRecord):
    changed: bool
    """False if the same content was there already."""


@dataclass(frozen=True)
class RefusedFile:
    path: str
    code: ErrorCode
    message: str


@dataclass(frozen=True)
class Uploaded:
    items: list[AddedDocument]
    refused: list[RefusedFile]


@dataclass(frozen=True)
class PageStart:
    page: int
    line: int


@dataclass(frozen=True)
class Excerpt(excerpts.Excerpt):
    pages: list[PageStart]
    """Where in it each page begins, if the document has pages."""


@route(f"GET {_DOCUMENTS}", "read", gives=Page[DocumentRecord])
def list_documents(
    request: Call,
    collection_id: str,
    state: Document.State | None = None,
    cursor: str | None = None,
    limit: Limit = paging.PAGE,
) -> HttpResponse:
    """List documents

    By path.
    """
    found = collections.find(request.auth, collection_id).documents.order_by("path")
    if state:
        found = found.filter(state=state)
    if cursor:
        found = found.filter(path__gt=paging.name_in(cursor))
    return success(paging.cut([*map(DocumentRecord.of, found[: limit + 1])], lambda each: each.path, limit))


@route(f"POST {_DOCUMENTS}", "manage", gives=Uploaded, status=202, form=DocumentUpload)
def upload_documents(request: Call, collection_id: str) -> HttpResponse:
    """Upload documents

    If every file is refused, the response is an error.
    """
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
    items = [AddedDocument.of(each.document, changed=each.changed) for each in outcome.added]
    refused = [RefusedFile(each.path, each.error.code, each.error.message) for each in outcome.refused]
    return success(Uploaded(items, refused), 202)


@route(f"GET {_DOCUMENTS}/{{document_id}}", "read", gives=DocumentRecord)
def get_document(request: Call, collection_id: str, document_id: str) -> HttpResponse:
    """Get a document"""
    return success(
        DocumentRecord.of(documents.find(collections.find(request.auth, collection_id), document_id))
    )


@route(f"DELETE {_DOCUMENTS}/{{document_id}}", "manage")
def delete_document(request: Call, collection_id: str, document_id: str) -> HttpResponse:
    """Delete a document"""
    documents.remove(documents.find(collections.find_to_manage(request.auth, collection_id), document_id))
    return HttpResponse(status=204)


@route(f"GET {_DOCUMENTS}/{{document_id}}/file", "read", gives=Raw("The file as it was uploaded."))
def download_document(request: Call, collection_id: str, document_id: str) -> HttpResponseBase:
    """Download a document"""
    document = documents.find(collections.find(request.auth, collection_id), document_id)
    return downloads.response(document.file, document.path)


@route(f"GET {_DOCUMENTS}/{{document_id}}/text", "read", gives=Excerpt)
def read_document(
    request: Call,
    collection_id: str,
    document_id: str,
    line: Position = 1,
    column: Position = 1,
    lines: Lines = excerpts.LINES,
) -> HttpResponse:
    """Read a document's text"""
    document = documents.find(collections.find(request.auth, collection_id), document_id)
    return success(_excerpt(document, excerpts.Place(line, column), lines))


@route("GET /sources/{source_id}", "read", "chat", gives=sources.Opened)
def get_source(request: Call, source_id: str) -> HttpResponse:
    """Get a source with its text

    The passage as the model read it and, if its `document` is unchanged, some of what surrounds it.
    """
    return success(sources.open_for(request.auth, parse_id(source_id, sources.NO_SUCH_SOURCE)))


@route("GET /documents/{document_id}", "read", gives=DocumentRecord)
def find_document(request: Call, document_id: str) -> HttpResponse:
    """Get a source's document

    By its id alone. It may also be a large attachment, whose collection is its conversation's.
    """
    return success(DocumentRecord.of(_readable(request, document_id)))


@route("GET /documents/{document_id}/text", "read", gives=Excerpt)
def read_found_document(
    request: Call, document_id: str, line: Position = 1, column: Position = 1, lines: Lines = excerpts.LINES
) -> HttpResponse:
    """Read a source's document"""
    return success(_excerpt(_readable(request, document_id), excerpts.Place(line, column), lines))


def _excerpt(document: Document, start: excerpts.Place, lines: int) -> Excerpt:
    taken = excerpts.take(document, start, lines)
    pages = [PageStart(page, line) for line, page in excerpts.page_starts(document, taken).items()]
    return Excerpt(**vars(taken), pages=pages)


def _readable(request: Call, document_id: str) -> Document:
    return documents.find_readable(request.auth, parse_id(document_id, "There is no such document."))
