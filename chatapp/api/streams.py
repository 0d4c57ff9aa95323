"""The routes that `sse` serves, as the reference describes them."""

from typing import Annotated

from ninja import Query

from chatapp.api.routing import Raw, Routes
from chatapp.sockets.requests import Subscribe, SubscribeList

route = Routes(
    "Events",
    "Server-sent events, whose `data` are the websocket's frames. A comment keeps the line alive. "
    "When its token stops being good, a stream ends with an `error` frame.",
)


def _stream(description: str) -> Raw:
    return Raw(description, ("text/event-stream",))


@route(
    "GET /conversations/{conversation_id}/events",
    *Subscribe.any_scope,
    gives=_stream("Each event has its `seq` as the `id`."),
    headers=("Last-Event-ID",),
    served_by_asgi=True,
)
def follow_conversation(
    conversation_id: str,
    after: Annotated[int | None, Query(ge=0, description="The last `seq` that you have; 0 for all.")] = None,
) -> None:
    """Follow a conversation

    Every event after the cursor, once and in order. Without a cursor, or with one that is older than the
    log, a `snapshot` comes first.
    """


@route(
    "GET /conversations/events",
    *SubscribeList.any_scope,
    gives=_stream("The events have no `id`: each stream starts afresh."),
    served_by_asgi=True,
)
def follow_list() -> None:
    """Follow the list of conversations

    A `list_snapshot`, and then a `list_changed` with each change.
    """
