"""The REST routes for the caller's own tokens."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Self

from django.http import HttpResponse
from pydantic import Field

from chatapp.accounts import grants, tokens
from chatapp.accounts.grants import Scope
from chatapp.api.paging import Page
from chatapp.api.responses import success
from chatapp.api.routing import Call, Routes
from chatapp.models import ApiToken
from chatapp.models.transactions import writing
from chatapp.sockets.requests import Request

route = Routes("Tokens", "A user's personal tokens. An end user of a service has none.")
_EXPIRY = "An ISO date or time, or a span such as `12h` or `30d`. Absent: when the calling token does."


class NewToken(Request):
    name: Annotated[str, Field(description="What it is for.")]
    scopes: Annotated[list[Scope] | None, Field(description="Absent: those of the calling token.")] = None
    expires_at: Annotated[str | None, Field(description=_EXPIRY)] = None


@dataclass(frozen=True)
class TokenRecord:
    id: int
    name: str
    prefix: str
    """How its secret begins."""
    is_service: bool
    scopes: list[Scope]
    created_at: datetime
    last_used_at: datetime | None
    expires_at: datetime | None

    @classmethod
    def of(cls, row: ApiToken, **more: Any) -> Self:
        return cls(**{name: getattr(row, name) for name in TokenRecord.__dataclass_fields__}, **more)


@dataclass(frozen=True)
class IssuedToken(TokenRecord):
    token: str
    """The secret, which is never shown again."""


@route("GET /account/tokens", "account", gives=Page[TokenRecord])
def list_tokens(request: Call) -> HttpResponse:
    """List tokens

    Those that are not revoked, the newest first, on one page.
    """
    return success(Page([TokenRecord.of(token) for token in tokens.held_by(request.auth)]))


@route("POST /account/tokens", "account", gives=IssuedToken, status=201)
def create_token(request: Call, body: NewToken) -> HttpResponse:
    """Create a token

    It cannot have a scope that the calling token lacks, or outlast it.
    """
    expires_at = None if body.expires_at is None else grants.parse_expiry(body.expires_at)
    token, secret = tokens.create(
        request.auth, body.name, scopes=body.scopes, expires_at=expires_at, by=request.caller.token
    )
    return success(IssuedToken.of(token, token=secret), 201)


@route("DELETE /account/tokens/{token_id}", "account")
def revoke_token(request: Call, token_id: int) -> HttpResponse:
    """Revoke a token

    Its open sockets and streams are closed.
    """
    with writing():
        tokens.revoke(tokens.find(request.auth, token_id), by=request.auth)
    return HttpResponse(status=204)
