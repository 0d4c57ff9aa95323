"""Headers as defaults for a request's fields."""

import pytest

from chatapp.agents import chat_models
from chatapp.conversations import queries
from chatapp.models import Agent
from chatapp.models.transactions import borrow
from tests.support.api import Api
from tests.support.model_server import NAME

CHOICES = {"X_Agent_Schema": "second", "X_Model_Name": NAME}


@pytest.fixture(autouse=True)
def choices(api):
    Agent.objects.create(tenant=api.user.tenant, name="second")
    chat_models.register()


def chosen(conversation):
    return conversation["agent"], conversation["model"]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "conversations", {}),
        ("PATCH", "conversations/{id}", {}),
        ("POST", "conversations/{id}/messages", {"content": "Hi"}),
    ],
)
@pytest.mark.parametrize(
    ("fields", "expected"),
    [({}, ("second", NAME)), ({"agent": "assistant", "model": ""}, ("assistant", None))],
)
def test_a_route_takes_the_headers_unless_its_body_has_the_fields(api, method, path, body, fields, expected):
    path = path.format(**api.call("POST", "conversations").json())
    reply = api.call(method, path, body | fields, **CHOICES).json()
    conversation_id = reply.get("id") or reply["conversation_id"]
    assert chosen(api.call("GET", f"conversations/{conversation_id}").json()) == expected


def test_headers_need_no_body_and_blank_ones_choose_nothing(api):
    assert chosen(api.call("POST", "conversations", **CHOICES).json()) == ("second", NAME)
    blank = dict.fromkeys(CHOICES, "")
    assert chosen(api.call("POST", "conversations", **blank).json()) == ("assistant", None)


async def test_send_takes_the_handshakes_headers_unless_it_has_the_fields(api, served):
    usual, other = [(await api.acall("POST", "conversations")).json()["id"] for _ in range(2)]
    async with api.socket(X_Session_Id=usual, **CHOICES) as socket:
        first = await socket.ask("Hi")
        second = await socket.ask("Hi", conversation_id=other, agent="assistant", model="")
    assert (first["conversation_id"], second["conversation_id"]) == (usual, other)
    assert chosen(await api.snapshot(first)) == ("second", NAME)
    assert chosen(await api.snapshot(second)) == ("assistant", None)


async def test_a_header_reaches_nothing_of_anothers(api, served, outsider):
    mine = (await api.acall("POST", "conversations")).json()["id"]
    other = await borrow(Api, outsider)
    for header in ({"X_Session_Id": mine}, {"X_Agent_Schema": "second"}):
        async with other.socket(**header) as socket:
            assert (await socket.request("send", content="Hi"))["code"] == "not_found"


async def test_an_evaluation_is_marked_and_kept_out_of_the_sidebar(api, served):
    real = (await api.acall("POST", "conversations", X_Is_Eval="false")).json()
    created = (await api.acall("POST", "conversations", X_Is_Eval="True")).json()
    async with api.socket(X_Is_Eval="1") as socket:
        sent = await api.snapshot(await socket.ask("Hi"))
        continued = await api.snapshot(await socket.ask("Hi", conversation_id=real["id"]))
    assert [each["is_eval"] for each in (real, created, sent, continued)] == [False, True, True, False]
    assert [str(item.id) for item in (await borrow(queries.recent, api.user)).items] == [real["id"]]
    assert len((await api.acall("GET", "conversations")).json()["items"]) == 3


def test_an_unclear_evaluation_header_is_refused_rather_than_taken_for_real_use(api):
    error = api.call("POST", "conversations", X_Is_Eval="perhaps").json()["error"]
    assert error == {"code": "invalid", "message": "X-Is-Eval: must be true or false."}
