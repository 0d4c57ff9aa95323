"""JSON responses, from Django's views and from the routes that speak ASGI themselves."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from django.http import HttpResponse

from chatapp.core import jsontext
from chatapp.core.errors import ChatError, Invalid, Unauthorized

Scope = Mapping[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]


def success(body: object, status: int = 200) -> HttpResponse:
    headers = {"Cache-Control": "no-store"}
    return HttpResponse(jsontext.dump(body), content_type="application/json", status=status, headers=headers)


def failure(error: ChatError) -> HttpResponse:
    response = success({"error": {"code": error.code, "message": error.message}}, error.http_status)
    if isinstance(error, Unauthorized):
        response["WWW-Authenticate"] = "Bearer"
    if (seconds := error.whole_retry_after) is not None:
        response["Retry-After"] = seconds
    return response


def wrong_method(allowed: str) -> HttpResponse:
    response = failure(Invalid(f"This route takes only {allowed}."))
    response.status_code = 405
    response["Allow"] = allowed
    return response


async def start(send: Send, response: HttpResponse) -> None:
    headers = [(name.encode(), value.encode()) for name, value in response.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})


async def deliver(send: Send, response: HttpResponse) -> None:
    await start(send, response)
    await send({"type": "http.response.body", "body": response.content})


async def until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
