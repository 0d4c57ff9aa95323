"""The OpenAPI document of `/api/v1/`, from the routes' declarations, signatures and docstrings."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus

from django.conf import settings

from chatapp.api import frames, rest
from chatapp.api.openapi import glossary, schemas
from chatapp.api.openapi.schemas import Json, Use
from chatapp.api.routing import Raw, Route
from chatapp.core.errors import ErrorCode

ROOT = "/api/v1"
_INTRODUCTION = """\
A token can do over REST or the websocket whatever a person can do in the page.

- Send `Authorization: Bearer TOKEN`. Each route names its scopes, of which the token needs one.
- Bodies are JSON, and uploads `multipart/form-data`. A field that is unknown is refused.
- A list is `{items, next}`. Pass `next` as `cursor` until it is null.
- Ignore fields that you do not know: responses may gain some.

Live events come over the websocket at `/ws/v1/` or as server-sent events, in the frames of
`/api/v1/frames.schema.json`. OpenAI's clients can call an agent at `/v1/chat/completions`.
"""
_ERRORS = {
    401: "`unauthorized`: the token is missing, unknown, revoked or expired, or its user is disabled.",
    403: "`forbidden`: the token lacks the scope, or may not use that header, origin, agent or model.",
    404: "`not_found`: there is no such thing. Another user's is no different.",
    413: "`too_large`: the message names the limit.",
    422: "`invalid`: the message names the field.",
    429: "`rate_limited`: too much waits or is under way; or `over_budget`. See `Retry-After`.",
    500: "`internal`: a fault of the server's, which it has logged.",
    503: "`unavailable`: the server is busy or stopping, or cannot reach its database.",
}
_WAITED = {
    200: "Done. With `wait`: the run has ended, or is `waiting` for you.",
    202: "The run goes on. With `wait`: the time is up, and this is the state so far.",
}


@dataclass(frozen=True)
class Error:
    code: ErrorCode
    message: str
    """It names the cause, and is fit to show."""


@dataclass(frozen=True)
class Failure:
    error: Error


@cache
def document() -> Json:
    routes = [(section.title, route) for section in rest.SECTIONS for route in section.declared]
    failure: Use = Failure, "serialization"
    schema_of, named = schemas.generate([failure, *(use for _, route in routes for use in _uses(route))])
    paths: dict[str, Json] = {}
    for title, route in routes:
        paths.setdefault(ROOT + route.path, {})[route.method.lower()] = _operation(title, route, schema_of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "chatapp REST API", "version": str(frames.VERSION), "description": _INTRODUCTION},
        "servers": [{"url": settings.PUBLIC_URL or "/"}],
        "tags": [{"name": section.title, "description": section.description} for section in rest.SECTIONS],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "parameters": {
                name: {"name": name, "in": "header", "description": meaning, "schema": {"type": "string"}}
                for name, meaning in glossary.HEADERS.items()
            },
            "responses": {
                f"Error{status}": {"description": meaning, "content": _json(schema_of[failure])}
                for status, meaning in _ERRORS.items()
            },
            "schemas": named,
        },
    }


def _arguments(route: Route) -> dict[str, inspect.Parameter]:
    return {
        name: each for name, each in inspect.signature(route.view).parameters.items() if name != "request"
    }


def _uses(route: Route) -> Iterator[Use]:
    read = [each.annotation for each in _arguments(route).values()]
    yield from ((kind, "validation") for kind in [*read, route.form] if kind)
    yield from (
        (kind, "serialization") for kind in route.gives.values() if kind and not isinstance(kind, Raw)
    )


def _operation(title: str, route: Route, schema_of: Mapping[Use, Json]) -> Json:
    summary, _, description = (inspect.getdoc(route.view) or "").partition("\n\n")
    arguments = _arguments(route)
    body = arguments.pop("body", None)
    operation: Json = {
        "operationId": route.view.__name__,
        "tags": [title],
        "summary": summary,
        **({"description": " ".join(description.split())} if description else {}),
        "security": [*({"token": [scope]} for scope in route.scopes), *([{}] if route.is_public else [])],
        "parameters": [
            *(_parameter(route, argument, schema_of) for argument in arguments.values()),
            *({"$ref": f"#/components/parameters/{name}"} for name in (*route.headers, *glossary.IDENTITY)),
        ],
    }
    if body:
        content = _json(schema_of[body.annotation, "validation"])
        operation["requestBody"] = {"required": body.default is body.empty, "content": content}
    elif route.form:
        content = {"multipart/form-data": {"schema": schema_of[route.form, "validation"]}}
        operation["requestBody"] = {"required": True, "content": content}
    operation["responses"] = {
        **{str(status): _response(route, status, schema_of) for status in route.gives},
        **{str(status): {"$ref": f"#/components/responses/Error{status}"} for status in _ERRORS},
    }
    return operation


def _parameter(route: Route, argument: inspect.Parameter, schema_of: Mapping[Use, Json]) -> Json:
    schema = dict(schema_of[argument.annotation, "validation"])
    description = schema.pop("description", None) or glossary.PARAMETERS.get(argument.name)
    if "anyOf" in schema:  # A URL has no null: the parameter is left out.
        schema |= schema.pop("anyOf")[0]
    if argument.default not in (argument.empty, None, ""):
        schema["default"] = argument.default
    return {
        "name": argument.name,
        "in": "path" if f"{{{argument.name}}}" in route.path else "query",
        "required": argument.default is argument.empty,
        **({"description": description} if description else {}),
        "schema": schema,
    }


def _response(route: Route, status: int, schema_of: Mapping[Use, Json]) -> Json:
    description = _WAITED[status] if len(route.gives) > 1 else HTTPStatus(status).phrase
    match route.gives[status]:
        case None:
            return {"description": description}
        case Raw(description, media_types):
            return {"description": description, "content": {media_type: {} for media_type in media_types}}
        case kind:
            return {"description": description, "content": _json(schema_of[kind, "serialization"])}


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
