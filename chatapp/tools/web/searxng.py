"""SearXNG's search API: https://docs.searxng.org/dev/search_api"""

from pydantic import BaseModel, Field, ValidationError

from chatapp.core import download, http
from chatapp.core.errors import Unavailable
from chatapp.core.text import shorten
from chatapp.tools.web.hits import RESPONSE_BYTES, Hit

_REFUSALS = {
    403: "It refuses JSON. Add `json` under `search.formats` in its settings.yml.",
    429: "Its limiter refused the request. Add this server's address to the limiter's `pass_ip`.",
}


class _Result(BaseModel, coerce_numbers_to_str=True):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    published: str | None = Field(None, alias="publishedDate")


class _Answer(BaseModel):
    results: list[_Result]
    unresponsive_engines: list[list[object]] = []


async def search(query: str, base_url: str, allow_private: bool) -> list[Hit]:
    base = http.parse_url(base_url)
    # People paste the address of the home page, or of a search.
    url = base.with_path(base.path.rstrip("/").removesuffix("/search") + "/search")
    reply = await download.get(
        url.with_query(q=query, format="json"),
        headers={"Accept": "application/json"},
        allow_private=allow_private,
        most_bytes=RESPONSE_BYTES,
    )
    if reply.redirect is not None:
        raise Unavailable("It redirects. Check its address, and use no `!!` in a query.")
    if reply.status != 200:
        raise Unavailable(_REFUSALS.get(reply.status, f"It answered with status {reply.status}."))
    try:
        answer = _Answer.model_validate_json(reply.body)
    except ValidationError:
        raise Unavailable("Its answer is not SearXNG's JSON. Check its address.") from None
    # It answers 200 even when every engine has failed, which is not the same as finding nothing.
    if not answer.results and answer.unresponsive_engines:
        faults = ", ".join(": ".join(map(str, fault)) for fault in answer.unresponsive_engines)
        raise Unavailable(f"Nothing was found, and these engines did not answer: {shorten(faults, 300)}.")
    return [Hit(r.title or "", r.url or "", r.content or "", r.published or "") for r in answer.results]
