"""Links to conversations."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from ninja import Router

from chatapp.accounts import tokens
from chatapp.api import credentials
from chatapp.api.responses import success
from chatapp.api.routes import Call
from chatapp.conversations import snapshots
from chatapp.models import Share
from chatapp.porting import shares, shares_reading
from chatapp.porting.shares_cut import Included
from chatapp.rendering import shared
from chatapp.sockets.requests import Request

router = Router()


class NewShare(Request):
    audience: str = Share.Audience.TENANT.value
    with_instructions: bool = False
    with_thinking: bool = False
    with_tools: bool = False


_THE_LEAST = NewShare()


@router.post("/conversations/{conversation_id}/shares")
def create_share(request: Call, conversation_id: str, body: NewShare = _THE_LEAST) -> HttpResponse:
    included = Included(
        instructions=body.with_instructions, thinking=body.with_thinking, tools=body.with_tools
    )
    return success(_own(request, shares.create(request.auth, conversation_id, body.audience, included)), 201)


@router.get("/conversations/{conversation_id}/shares")
def list_shares_of_conversation(request: Call, conversation_id: str) -> HttpResponse:
    links = shares.of_conversation(request.auth, conversation_id)
    return success({"items": [_own(request, link) for link in links]})


@router.get("/shares")
def list_shares(request: Call, cursor: str | None = None) -> HttpResponse:
    page = shares.of_user(request.auth, cursor)
    items = [_own(request, link) for link in page.items]
    return success({"items": items, "next": page.next, "public_links": request.auth.tenant.public_links})


@router.delete("/shares/{share_id}")
def revoke_share(request: Call, share_id: str) -> HttpResponse:
    shares.revoke(request.auth, share_id)
    return HttpResponse(status=204)


@router.get("/shared/{key}", auth=None)
def read_shared(request: HttpRequest, key: str) -> HttpResponse:
    """A public link needs no token, but a wrong one is still refused."""
    signed = "Authorization" in request.headers
    user = tokens.authenticate(credentials.from_headers(request.headers)) if signed else None
    opened = shares_reading.open_for(user, key)
    content = {
        "owner": opened.owner,
        "instructions": opened.record.instructions,
        "messages": shared.messages(opened.record),
        "sources": [source.model_dump() for source in opened.record.sources],
    }
    response = success(_described(opened.share) | content)
    response["X-Robots-Tag"] = "noindex, nofollow, noarchive"
    return response


@router.post("/shared/{key}/copy")
def copy_shared(request: Call, key: str) -> HttpResponse:
    return success(snapshots.take(shares_reading.copy(request.auth, key).id), 201)


def _described(share: Share) -> dict[str, object]:
    names = "title", *NewShare.model_fields, "message_count", "created_at"
    return {name: getattr(share, name) for name in names}


def _own(request: HttpRequest, share: Share) -> dict[str, object]:
    url = settings.PUBLIC_URL + share.path if settings.PUBLIC_URL else request.build_absolute_uri(share.path)
    place = {"id": share.id, "conversation_id": share.conversation_id, "key": share.key, "url": url}
    return place | _described(share)
