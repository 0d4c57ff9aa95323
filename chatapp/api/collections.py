"""The REST routes for collections."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from ninja import Query
from pydantic import Field

from chatapp.api import paging
from chatapp.api.paging import Limit, Page
from chatapp.api.responses import success
from chatapp.api.routing import Call, Routes
from chatapp.core import limits
from chatapp.core.errors import Forbidden, Invalid, TooLarge
from chatapp.core.text import clean
from chatapp.knowledge import collections, embedding, reach, search
from chatapp.models import Collection, User
from chatapp.models.transactions import writing
from chatapp.sockets.requests import Request

route = Routes(
    "Collections", "A collection of documents is a user's own, or shared and then changed by administrators."
)


class CollectionChanges(Request):
    name: str | None = None
    description: str | None = None
    restricted: Annotated[bool | None, Field(description="Only its `groups` may read a shared one.")] = None
    groups: Annotated[list[str] | None, Field(description="By name. Naming any restricts it.")] = None


class NewCollection(CollectionChanges):
    name: str
    shared: Annotated[bool, Field(description="For the whole tenant. Only administrators may.")] = False


@dataclass(frozen=True)
class CollectionRecord:
    id: UUID
    name: str
    folder: str
    """How its documents' paths begin, for tools and in sources."""
    description: str
    shared: bool
    restricted: bool
    groups: list[str] | None
    """Told only to administrators."""
    may_manage: bool
    agents: list[str]
    """Those that read it for the caller."""
    documents: dict[str, int]
    """How many are `waiting`, `reading`, `embedding`, `ready` and `failed`."""
    note: str | None
    """Why it is searched only by its words, if so."""
    created_at: datetime


@dataclass(frozen=True)
class Passage:
    path: str
    relevant: bool
    document_id: UUID
    heading: str
    page: int | None
    first_line: int
    last_line: int
    text: str


@dataclass(frozen=True)
class Passages:
    items: list[Passage]
    note: str | None
    """Why only the words were searched, if so."""


@route("GET /collections", "read", gives=Page[CollectionRecord])
def list_collections(request: Call, cursor: str | None = None, limit: Limit = paging.PAGE) -> HttpResponse:
    """List collections"""
    page = paging.by_name(collections.listed(request.auth), lambda row: f"{row.name} {row.pk}", cursor, limit)
    return success(Page(_records(request.auth, page.items), page.next))


@route("POST /collections", "manage", gives=CollectionRecord, status=201)
def create_collection(request: Call, body: NewCollection) -> HttpResponse:
    """Create a collection"""
    user = request.auth
    if body.shared and not user.has_role(User.Role.ADMINISTRATOR):
        raise Forbidden("Only administrators may create a shared collection.")
    with writing():
        collection = collections.create(user.tenant_id, body.name, owner=None if body.shared else user)
        collections.update(collection, **body.model_dump(exclude={"name", "shared"}))
    return success(_records(user, [collection])[0], 201)


@route("GET /collections/{collection_id}", "read", gives=CollectionRecord)
def get_collection(request: Call, collection_id: str) -> HttpResponse:
    """Get a collection"""
    return success(_records(request.auth, [collections.find(request.auth, collection_id)])[0])


@route("PATCH /collections/{collection_id}", "manage", gives=CollectionRecord)
def update_collection(request: Call, collection_id: str, body: CollectionChanges) -> HttpResponse:
    """Change a collection"""
    collection = collections.find_to_manage(request.auth, collection_id)
    collections.update(collection, **dict(body))
    return success(_records(request.auth, [collection])[0])


@route("DELETE /collections/{collection_id}", "manage")
def delete_collection(request: Call, collection_id: str) -> HttpResponse:
    """Delete a collection and its documents"""
    collections.delete(collections.find_to_manage(request.auth, collection_id))
    return HttpResponse(status=204)


@route("GET /collections/{collection_id}/search", "read", gives=Passages)
def search_collection(
    request: Call, collection_id: str, q: str, limit: Annotated[int, Query(ge=1, le=search.HITS)] = 8
) -> HttpResponse:
    """Search a collection

    The best passages, as an agent would find them.
    """
    collection = collections.find(request.auth, collection_id)
    if not (q := clean(q.strip())):
        raise Invalid("q: the search is empty.")
    if len(q) > limits.SEARCH_CHARS:
        raise TooLarge(f"q: a search holds up to {limits.SEARCH_CHARS:,} characters.")
    found = search.find_for_view(collection, q, limit)
    return success(Passages([_passage(hit) for hit in found.hits], found.note))


def _records(user: User, shown: Sequence[Collection]) -> list[CollectionRecord]:
    counts, readers = collections.counts(shown), reach.Readers(user)
    note = embedding.lack(user.tenant_id)
    prefetch_related_objects(shown, "groups")
    return [
        CollectionRecord(
            id=each.pk,
            name=each.name,
            folder=each.folder,
            description=each.description,
            shared=each.owner_id is None,
            restricted=each.restricted,
            groups=[group.name for group in each.groups.all()]
            if user.has_role(User.Role.ADMINISTRATOR)
            else None,
            may_manage=collections.may_manage(user, each),
            agents=readers.of(each),
            documents=counts[each.pk],
            note=note,
            created_at=each.created_at,
        )
        for each in shown
    ]


def _passage(hit: search.Hit) -> Passage:
    fields = ("document_id", "heading", "page", "first_line", "last_line", "text")
    return Passage(
        hit.chunk.document.path, hit.relevant, **{name: getattr(hit.chunk, name) for name in fields}
    )
