"""The REST routes for the caller's own account."""

from typing import Annotated, Any

from django.http import HttpResponse
from ninja import Router
from pydantic import Field

from chatapp.accounts import passwords, preferences, tokens, usage
from chatapp.api.responses import success
from chatapp.api.routes import Call
from chatapp.models import ApiToken, User
from chatapp.models.transactions import writing
from chatapp.runs import leaving
from chatapp.sockets.requests import Request

router = Router()


class Preferences(Request):
    theme: str | None = None
    time_zone: str | None = None


class NewToken(Request):
    name: str


class Confirmation(Request):
    password: Annotated[str, Field(repr=False)] = ""


class PasswordChange(Request):
    password: Annotated[str, Field(repr=False)]
    new_password: Annotated[str, Field(repr=False)]


_UNCONFIRMED = Confirmation()


@router.get("/account")
def get_account(request: Call) -> HttpResponse:
    return success(_account(request.auth))


@router.patch("/account")
def update_account(request: Call, body: Preferences) -> HttpResponse:
    preferences.update(request.auth, **dict(body))
    return success(_account(request.auth))


@router.post("/account/password")
def change_password(request: Call, body: PasswordChange) -> HttpResponse:
    passwords.change(request, request.auth, body.password, body.new_password)
    return HttpResponse(status=204)


@router.post("/account/delete")
def delete_account(request: Call, body: Confirmation = _UNCONFIRMED) -> HttpResponse:
    if not request.auth.external_id:  # An end user has no password: their service answers for them.
        passwords.confirm(request, request.auth, body.password)
    leaving.delete_users([request.auth.pk])
    return HttpResponse(status=204)


@router.get("/account/tokens")
def list_tokens(request: Call) -> HttpResponse:
    return success({"items": [_token(token) for token in tokens.held_by(request.auth)]})


@router.post("/account/tokens")
def create_token(request: Call, body: NewToken) -> HttpResponse:
    token, secret = tokens.create(request.auth, body.name)
    return success(_token(token) | {"token": secret}, 201)


@router.delete("/account/tokens/{token_id}")
def revoke_token(request: Call, token_id: int) -> HttpResponse:
    with writing():
        tokens.revoke(tokens.find(request.auth, token_id))
    return HttpResponse(status=204)


@router.get("/account/usage")
def get_usage(request: Call, days: int = usage.DAYS) -> HttpResponse:
    report = usage.report(request.auth, days)
    items = [{"day": day, "model": model, **vars(spent)} for (day, model), spent in report.spent.items()]
    span = {"first_day": report.first_day, "last_day": report.last_day, "time_zone": request.auth.time_zone}
    return success(span | {"total": report.total, "items": items})


def _account(user: User) -> dict[str, str]:
    return {"name": str(user), "tenant": user.tenant.slug, "theme": user.theme, "time_zone": user.time_zone}


def _token(token: ApiToken) -> dict[str, Any]:
    fields = ("id", "name", "prefix", "is_service", "created_at", "last_used_at")
    return {field: getattr(token, field) for field in fields}
