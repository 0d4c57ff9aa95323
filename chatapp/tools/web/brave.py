"""Brave's web search API: https://api-dashboard.search.brave.com/api-reference/web/search/get"""

import asyncio
from html import unescape
from typing import Literal

from pydantic import BaseModel, ValidationError
from yarl import URL

from chatapp.core import download
from chatapp.core.errors import Unavailable
from chatapp.core.text import shorten
from chatapp.tools.web.hits import HITS, RESPONSE_BYTES, Hit

ENDPOINT = URL("https://api.search.brave.com/res/v1/web/search")
# Plans limit the searches in a second, and a model often makes several at once.
RETRY_DELAYS = (1.1, 1.1, 2.2)


class _Result(BaseModel):
    url: str
    title: str = ""
    description: str | None = None
    page_age: str | None = None


class _Web(BaseModel):
    results: list[_Result]


class _Answer(BaseModel):
    type: Literal["search"]
    web: _Web | None = None
    """Absent when nothing was found."""


class _Problem(BaseModel):
    code: str = ""
    detail: str = ""


class _Refusal(BaseModel):
    error: _Problem


async def search(query: str, key: str) -> list[Hit]:
    reply = await _get(query, key)
    for delay in RETRY_DELAYS:
        if reply.status != 429:
            break
        await asyncio.sleep(delay)
        reply = await _get(query, key)
    if reply.status != 200:
        raise Unavailable(_explain(reply, key))
    try:
        web = _Answer.model_validate_json(reply.body).web
    except ValidationError:
        raise Unavailable("Its answer is not the JSON of a search.") from None
    return [
        Hit(unescape(result.title), result.url, unescape(result.description or ""), result.page_age or "")
        for result in (web.results if web else ())
    ]


async def _get(query: str, key: str) -> download.Download:
    return await download.get(
        ENDPOINT.with_query(q=query, count=HITS, result_filter="web", text_decorations="false"),
        headers={"Accept": "application/json", "X-Subscription-Token": key},
        allow_private=False,
        most_bytes=RESPONSE_BYTES,
    )


def _explain(reply: download.Download, key: str) -> str:
    try:
        problem = _Refusal.model_validate_json(reply.body).error
    except ValidationError:
        problem = _Problem()
    if reply.status == 401 or problem.code == "SUBSCRIPTION_TOKEN_INVALID":
        return "It refused the API key. Staff can enter another in the console."
    detail = shorten(problem.detail.replace(key, "[key]") if key else problem.detail, 300)
    return f"It answered with status {reply.status}. {detail}".rstrip()
