"""Calling the API from a page of another origin."""

import pytest

from chatapp.accounts import origins
from chatapp.core.errors import Invalid
from chatapp.models import Conversation
from chatapp.models.transactions import borrow
from tests.support import sockets
from tests.support.api import Api, over_asgi

APP = "https://app.example"
ALLOW = "Access-Control-Allow-Origin"
ASKED = "authorization,content-type,last-event-id,x-session-id,x-stainless-retry-count,x-user-id"


@pytest.fixture
def listed(transactional_db, owner):
    return owner.tenant.allowed_origins.create(origin=APP)


def preflight(path, origin=APP):
    asking = {"Access-Control-Request-Method": "PATCH", "Access-Control-Request-Headers": ASKED}
    return over_asgi("OPTIONS", path, headers={"Origin": origin} | asking)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (" HTTPS://App.Example:443/ ", "https://app.example"),
        ("http://localhost:5173", "http://localhost:5173"),
        ("http://app.example:443", "http://app.example:443"),
        ("http://[0:0::1]:80", "http://[::1]"),
        ("https://bücher.example", "https://xn--bcher-kva.example"),
        ("app://obsidian.md", "app://obsidian.md"),
    ],
)
def test_an_origin_is_stored_as_a_browser_sends_it(given, stored):
    assert origins.normalise(given) == stored


@pytest.mark.parametrize(
    "given",
    [
        *["", "*", "null", "app.example", "localhost:5173", "https://", "file://host", "https://*.example"],
        *["https://a.example/app", "https://a.example?x=1", "https://a.example#x", "https://me@a.example"],
        *["https://a.example https://b.example", "https://a.example:99999", "https://a.example:0"],
        *[
            "https://a..example",
            "https://a\0.example",
            "https://[::1",
            "http://127.1",
            "https://" + "a." * 200,
        ],
    ],
)
def test_what_is_no_single_origin_is_refused(given):
    with pytest.raises(Invalid):
        origins.normalise(given)


@pytest.mark.parametrize("path", ["/api/v1/conversations/x", "/api/v1/conversations/x/events", "/v1/models"])
async def test_a_preflight_passes_only_for_a_listed_origin(served, listed, path):
    response = await preflight(path)
    assert (response.status_code, response.headers[ALLOW]) == (204, APP)
    assert response.headers["Access-Control-Allow-Headers"] == ASKED
    assert "PATCH" in response.headers["Access-Control-Allow-Methods"]
    assert "Access-Control-Allow-Credentials" not in response.headers
    for other in ("http://app.example", f"{APP}:8443", f"{APP}.other.example", "null", "\0\xff" * 999):
        refused = await preflight(path, other)
        assert (refused.status_code, ALLOW in refused.headers) == (403, False)
        assert "Allowed origins" in refused.json()["error"]["message"]
    await borrow(listed.delete)
    assert (await preflight(path)).status_code == 403


async def test_answers_streams_and_errors_are_all_readable(served, api, listed):
    turn = await api.request("POST", "messages", {"content": "Hi", "wait": True}, Origin=APP)
    responses = [
        turn,
        await api.request("GET", f"conversations/{turn.json()['conversation_id']}/events", Origin=APP),
        await over_asgi("GET", "/v1/models", headers=sockets.bearer(api.token) | {"Origin": APP}),
        await api.request("GET", "conversations/nonsense", Origin=APP),
        await api.request("GET", "conversations", Origin=APP, Authorization="Bearer wrong"),
        await api.request("GET", "conversations", Origin=APP, X_User_Id="someone"),
    ]
    assert [response.status_code for response in responses] == [200, 200, 200, 404, 401, 403]
    for response in responses:
        assert (response.headers[ALLOW], response.headers["Vary"]) == (APP, "Origin")
        assert {"X-Session-Id", "Retry-After"} < set(
            response.headers["Access-Control-Expose-Headers"].split(", ")
        )


async def test_one_tenants_list_does_nothing_for_anothers_tokens(served, listed, outsider):
    other = await borrow(Api, outsider)
    response = await other.request("POST", "conversations", Origin=APP)
    assert (response.status_code, ALLOW in response.headers) == (403, False)
    assert not await borrow(Conversation.objects.exists)
    in_openais_shape = await over_asgi(
        "GET", "/v1/models", headers=sockets.bearer(other.token) | {"Origin": APP}
    )
    assert in_openais_shape.json()["error"]["type"] == "permission_error"


async def test_a_tenant_cannot_shut_others_out_by_listing_our_own_origin(served, api, outsider):
    await borrow(outsider.tenant.allowed_origins.create, origin="http://testserver")
    assert (await api.request("POST", "conversations", Origin="http://testserver")).status_code == 201


async def test_a_program_that_sends_an_unlisted_origin_is_served_but_no_page_could_read_it(served, api):
    response = await api.request("GET", "conversations", Origin="file://")
    assert (response.status_code, ALLOW in response.headers) == (200, False)


@pytest.mark.parametrize("path", ["/", "/accounts/login/", "/admin/login/", "/healthz"])
async def test_the_page_and_the_console_are_never_opened_to_it(served, listed, path):
    assert ALLOW not in (await preflight(path)).headers
    assert ALLOW not in (await over_asgi("GET", path, headers={"Origin": APP})).headers


async def test_a_request_without_an_origin_asks_nothing_about_them(served, api, listed, monkeypatch):
    monkeypatch.delattr(origins, "tenants_allowing")
    response = await api.request("GET", "conversations")
    assert (response.status_code, ALLOW in response.headers) == (200, False)
