"""Every route that the OpenAPI document has, as a stranger, with each scope, and as someone else."""

import re

import pytest
from django.test import Client

from chatapp.accounts.grants import SCOPES
from chatapp.api import rest
from chatapp.conversations import folders
from chatapp.knowledge import collections
from chatapp.models import Agent, Import
from chatapp.models.transactions import borrow
from tests.support.api import Api
from tests.support.attachments import png, uploaded
from tests.support.documents import stock
from tests.support.model_server import Call

ROUTES = [route for section in rest.SECTIONS for route in section.declared]
STREAMS = [route for route in ROUTES if route.path.endswith("/events")]
WEATHER = {"name": "weather"}
BODIES = {
    "send_to_conversation": {"content": "Hi"},
    "edit_question": {"content": "Hi"},
    "decide_approval": {"approved": True},
    "send_tool_result": {"output": 1},
    "put_feedback": {"rating": "up"},
    "rename_folder": {"name": "Taken"},
}
OF_THE_TENANT = {"get_agent", "read_shared", "copy_shared"}
"""A teammate may use these."""


def named(route):
    return route.view.__name__


def target(route, ids):
    """An id may be given for one route, by its name."""
    return re.sub("{(.*?)}", lambda found: str(ids.get(named(route)) or ids.get(found[1], 0)), route.path[1:])


async def ask(api, route, ids=None, **headers):
    """With the least body that is valid, where that matters."""
    path = target(route, ids or {}) + "?q=leave"
    body = None if route.method in ("GET", "DELETE") else BODIES.get(named(route), {})
    return await api.request(route.method, path, body, **headers)


@pytest.fixture
async def owned(served, api, uploads):
    """One of each thing that a path can name. A new kind must be added here."""

    def furnish():
        notes = collections.create(api.user.tenant_id, "notes", owner=api.user)
        Agent.objects.create(
            tenant=api.user.tenant, name="clerk", tools=["pay"], needs_approval=["pay"], user_collections=True
        )
        return {
            "name": "clerk",
            "collection_id": notes.pk,
            "document_id": stock(notes, {"leave.md": "Staff get 25 days of leave."})["leave.md"].pk,
            "folder_id": (folder := folders.create(api.user, "Work").pk),
            "shelf": folder,
            "import_id": Import.objects.create(user=api.user, name="chats.json").pk,
            "token_id": Api(api.user).stored_token.pk,
        }

    ids = await borrow(furnish) | {"attachment_id": await uploaded(api, "a.png", png(), "image/png")}
    served.reply("One moment.", Call("pay", path="x"), Call("weather"))
    question = {"content": "How many days of leave?", "agent": "clerk", "tools": [WEATHER], "wait": True}
    turn = (await api.request("POST", "messages", question)).json()
    path = f"conversations/{turn['conversation_id']}"
    link = (await api.acall("POST", f"{path}/shares")).json()
    answer_id = (await api.acall("GET", path)).json()["messages"][1]["id"]
    await api.acall("PUT", f"messages/{answer_id}/feedback", {"rating": "down"})
    return ids | {
        "conversation_id": turn["conversation_id"],
        "run_id": turn["run_id"],
        "message_id": answer_id,
        "source_id": turn["sources"][0]["id"],
        "share_id": link["id"],
        "key": link["key"],
        "decide_approval": turn["approvals"][0]["tool_execution_id"],
        "send_tool_result": turn["client_calls"][0]["tool_execution_id"],
    }


def test_no_route_is_served_without_being_declared():
    served = {
        (method, path)
        for _, router in rest.api._routers
        for path, view in router.path_operations.items()
        for operation in view.operations
        for method in operation.methods
    }
    assert served == {(route.method, route.path) for route in ROUTES if route not in STREAMS}


async def test_every_route_needs_a_token_and_a_cookie_is_none(served, api):
    signed_in = Client()
    await borrow(signed_in.force_login, api.user)
    cookie = f"sessionid={signed_in.cookies['sessionid'].value}"
    for route in ROUTES:
        assert (await ask(api, route, Authorization="Bearer wrong")).status_code == 401, route
        response = await ask(api, route, Authorization="", Cookie=cookie)
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer"), route
    assert [named(route) for route in ROUTES if route.is_public] == ["read_shared"]


async def test_every_route_takes_the_scopes_that_it_declares_and_no_other(served, api):
    holders = {scope: await borrow(Api, api.user, scopes=[scope]) for scope in SCOPES}
    for route in ROUTES:
        responses = {scope: await ask(holder, route) for scope, holder in holders.items()}
        refused = {
            scope
            for scope, response in responses.items()
            if response.status_code == 403 and "scope" in response.json()["error"]["message"]
        }
        assert refused, route
        assert refused == set(SCOPES) - set(route.scopes), route


def test_reading_changes_nothing_and_only_account_changes_the_account():
    for route in ROUTES:
        if route.method != "GET":
            assert "read" not in route.scopes, route
            assert route.path.startswith("/account") == (route.scopes == ("account",)), route


async def test_what_a_path_names_is_not_found_by_anyone_else(api, teammate, outsider, owned):
    others = {"teammate": await borrow(Api, teammate), "outsider": await borrow(Api, outsider)}
    with_ids = [route for route in ROUTES if "{" in route.path]
    before = await api.acall("GET", f"conversations/{owned['conversation_id']}")
    for route in with_ids:
        for who, other in others.items():
            if who == "outsider" or named(route) not in OF_THE_TENANT:
                response = await ask(other, route, owned)
                assert (response.status_code, response.json()["error"]["code"]) == (404, "not_found"), route
    assert (await api.acall("GET", f"conversations/{owned['conversation_id']}")).content == before.content

    # The ids were real: their owner finds each. A part is deleted before what holds it.
    deletions = [route for route in with_ids if route.method == "DELETE"]
    deletions.sort(key=lambda route: named(route) in ("delete_conversation", "delete_collection"))
    for route in [*(route for route in with_ids if route not in deletions), *deletions]:
        assert (await ask(api, route, owned)).status_code != 404, route
