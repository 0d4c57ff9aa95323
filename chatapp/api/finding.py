"""Searching all of one's messages."""

from typing import Annotated

from django.http import HttpResponse
from ninja import Query, Router

from chatapp.api.responses import success
from chatapp.api.routes import Call
from chatapp.conversations.search import hits

router = Router()


@router.get("/search")
def search_messages(
    request: Call,
    q: str,
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=hits.MOST_PER_PAGE)] = hits.PAGE,
) -> HttpResponse:
    return success(hits.find(request.auth, q, evals=True, cursor=cursor, limit=limit))
