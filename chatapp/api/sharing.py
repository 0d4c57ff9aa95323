"""Links to conversations."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Self
from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from pydantic import Field

from chatapp.api import paging
from chatapp.api.conversations import after_change
from chatapp.api.paging import Limit, Page
from chatapp.api.responses import success
from chatapp.api.routing import Call, Routes, admit
from chatapp.conversations.snapshots import Snapshot
from chatapp.events.records import MessageRecord, SourceRecord
from chatapp.models import Share
from chatapp.porting import shares, shares_reading
from chatapp.porting.shares_cut import Included
from chatapp.rendering import shared
from chatapp.sockets.requests import Request

route = Routes("Sharing", "A link shows a conversation's current branch as it stood when the link was made.")


class NewShare(Request):
    audience: Annotated[str, Field(json_schema_extra={"enum": [*Share.Audience.values]})] = "tenant"
    with_instructions: bool = False
    with_thinking: bool = False
    with_tools: bool = False


@dataclass(frozen=True)
class _Described:
    title: str
    audience: Share.Audience
    with_instructions: bool
    with_thinking: bool
    with_tools: bool
    message_count: int
    created_at: datetime

    @classmethod
    def of(cls, share: Share, **more: Any) -> Self:
        return cls(**{name: getattr(share, name) for name in _Described.__dataclass_fields__}, **more)


@dataclass(frozen=True)
class Link(_Described):
    id: UUID
    conversation_id: UUID
    key: str
    url: str


@dataclass(frozen=True, kw_only=True)
class Links(Page[Link]):
    public_links: bool
    """Whether staff allow links for anyone."""


@dataclass(frozen=True, kw_only=True)
class SharedSource(SourceRecord):
    text: str


@dataclass(frozen=True)
class SharedConversation(_Described):
    owner: str | None
    """Told only to their own tenant."""
    instructions: str
    messages: list[MessageRecord]
    sources: list[SharedSource]
    """Only of collections that the reader may read."""


_THE_LEAST = NewShare()


@route("POST /conversations/{conversation_id}/shares", "manage", gives=Link, status=201)
def create_share(request: Call, conversation_id: str, body: NewShare = _THE_LEAST) -> HttpResponse:
    """Make a link"""
    included = Included(
        instructions=body.with_instructions, thinking=body.with_thinking, tools=body.with_tools
    )
    return success(_own(request, shares.create(request.auth, conversation_id, body.audience, included)), 201)


@route("GET /conversations/{conversation_id}/shares", "read", "manage", gives=Page[Link])
def list_shares_of_conversation(request: Call, conversation_id: str) -> HttpResponse:
    """List a conversation's links

    The newest first, on one page.
    """
    return success(
        Page([_own(request, link) for link in shares.of_conversation(request.auth, conversation_id)])
    )


@route("GET /shares", "read", "manage", gives=Links)
def list_shares(request: Call, cursor: str | None = None, limit: Limit = paging.PAGE) -> HttpResponse:
    """List all links

    The newest first.
    """
    page = shares.of_user(request.auth, cursor, limit)
    items = [_own(request, link) for link in page.items]
    return success(Links(items, page.next, public_links=request.auth.tenant.public_links))


@route("DELETE /shares/{share_id}", "manage")
def revoke_share(request: Call, share_id: str) -> HttpResponse:
    """Revoke a link"""
    shares.revoke(request.auth, share_id)
    return HttpResponse(status=204)


@route("GET /shared/{key}", "read", gives=SharedConversation, is_public=True)
def read_shared(request: Call, key: str) -> HttpResponse:
    """Read a shared conversation

    A public link needs no token, but a wrong one is still refused.
    """
    user = admit(request, ("read",)) if "Authorization" in request.headers else None
    opened = shares_reading.open_for(user, key)
    content = SharedConversation.of(
        opened.share,
        owner=opened.owner,
        instructions=opened.record.instructions,
        messages=shared.messages(opened.record),
        sources=[SharedSource(**source.model_dump()) for source in opened.record.sources],
    )
    response = success(content)
    response["X-Robots-Tag"] = "noindex, nofollow, noarchive"
    return response


@route("POST /shared/{key}/copy", "manage", gives=Snapshot, status=201)
def copy_shared(request: Call, key: str) -> HttpResponse:
    """Continue a shared conversation

    As a copy, which is the caller's own.
    """
    return success(after_change(request, shares_reading.copy(request.auth, key).id), 201)


def _own(request: Call, share: Share) -> Link:
    url = settings.PUBLIC_URL + share.path if settings.PUBLIC_URL else request.build_absolute_uri(share.path)
    return Link.of(share, id=share.id, conversation_id=share.conversation_id, key=share.key, url=url)
