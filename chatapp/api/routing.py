"""Declaring a REST route: its scopes, and what it gives. The OpenAPI document is made from these.

Ninja is not told what a route gives: it would build a model for each at import, and check every response.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from django.http import HttpRequest
from ninja import Router

from chatapp.accounts import tokens
from chatapp.accounts.grants import Scope
from chatapp.accounts.tokens import Caller
from chatapp.api import context, credentials
from chatapp.models import User

View = TypeVar("View", bound=Callable[..., Any])


class Call(HttpRequest):
    auth: User
    caller: Caller


@dataclass(frozen=True)
class Raw:
    """A response that is not JSON of a known type."""

    description: str
    media_types: tuple[str, ...] = ("application/octet-stream",)


@dataclass(frozen=True)
class Route:
    """The view's docstring is its summary and description, and the view's signature its parameters."""

    method: str
    path: str
    view: Callable[..., Any]
    scopes: tuple[Scope, ...]
    """Any one of them will do."""
    gives: Mapping[int, object]
    """For each status of a success: the body's type, a `Raw`, or None."""
    form: type | None
    """The fields of a multipart body."""
    headers: tuple[str, ...]
    """Those that it reads, beside the ones that say who is calling."""
    is_public: bool


class Routes:
    """One section of the reference."""

    def __init__(self, title: str, description: str) -> None:
        self.title = title
        self.description = description
        self.router = Router()
        self.declared: list[Route] = []

    def __call__(
        self,
        line: str,
        *scopes: Scope,
        gives: object = None,
        status: int = 200,
        form: type | None = None,
        headers: tuple[str, ...] = (),
        is_public: bool = False,
        served_by_asgi: bool = False,
    ) -> Callable[[View], View]:
        """`line` is the method and the path. `gives` is a type, a `Raw`, those by status, or None for 204.

        The view of a route that `is_public` authenticates for itself. One `served_by_asgi` is only described.
        """
        method, path = line.split()
        by_status = gives if isinstance(gives, dict) else {204 if gives is None else status: gives}

        def declare(view: View) -> View:
            self.declared.append(Route(method, path, view, scopes, by_status, form, headers, is_public))
            if not served_by_asgi:
                auth = None if is_public else partial(admit, scopes=scopes)
                self.router.add_api_operation(path, [method], view, auth=auth)
            return view

        return declare


def admit(request: Call, scopes: tuple[Scope, ...]) -> User:
    request.caller = tokens.identify(credentials.from_headers(request.headers))
    request.caller.require(*scopes)
    context.is_eval(request.headers)
    return request.caller.user
