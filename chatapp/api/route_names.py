"""The pattern that a path matches, which may be logged where the path may not."""

from collections.abc import Mapping, Sequence

from django.urls import Resolver404, URLPattern, resolve

from chatapp.api.responses import Scope


def of(routes: Mapping[str, Sequence[URLPattern]], scope: Scope) -> str | None:
    """`routes` come before Django's, by the type of scope. Those with no name only lead on."""
    for route in routes[scope["type"]]:
        if route.name and route.pattern.match(scope["path"][1:]):
            return route.name
    try:
        return "/" + resolve(scope["path"]).route.removeprefix("^")
    except Resolver404:
        return None
