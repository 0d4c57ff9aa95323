"""The context headers: whom a request acts for, and defaults for its fields."""

import pytest

from chatapp.agents import chat_models
from chatapp.conversations import queries
from chatapp.models import Agent, User
from chatapp.models.transactions import borrow
from tests.support import sockets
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


async def test_end_users_are_made_on_first_use_have_no_rights_and_see_only_their_own(served, outsider):
    """Their service's own user is an administrator, and so is the user whose name one of them takes."""
    service = await borrow(Api, outsider, service=True)
    async with service.socket(X_User_Id="ada") as ada, service.socket(X_User_Id="outsider") as namesake:
        turn = await ada.ask("Secret")
        async with service.socket() as itself:
            for other in (namesake, itself):
                refusal = await other.request("subscribe", conversation_id=turn["conversation_id"])
                assert refusal["code"] == "not_found"
    made = [user async for user in User.objects.exclude(external_id="")]
    facts = {(user.tenant_id, user.is_staff, user.is_superuser, user.has_usable_password()) for user in made}
    assert (len(made), facts) == (2, {(outsider.tenant_id, False, False, False)})
    for who, count in ("ada", 1), ("outsider", 0):
        assert len((await service.acall("GET", "conversations", X_User_Id=who)).json()["items"]) == count
    shared = {"name": "handbook", "shared": True}
    assert (await service.acall("POST", "collections", shared, X_User_Id="ada")).status_code == 403
    password = {"password": "", "new_password": "a way into the page"}
    assert (await service.acall("POST", "account/password", password, X_User_Id="ada")).status_code == 403


def test_the_same_end_user_id_is_someone_else_in_another_tenant(owner, outsider):
    ours, theirs = Api(owner, service=True), Api(outsider, service=True)
    mine = ours.call("POST", "conversations", X_User_Id="ada", X_Tenant_Id="default").json()["id"]
    assert theirs.call("GET", f"conversations/{mine}", X_User_Id="ada").status_code == 404
    assert theirs.call("GET", "conversations", X_User_Id="ada", X_Tenant_Id="default").status_code == 403


async def test_an_auth_frame_stands_in_for_the_headers(api, served):
    service = await borrow(Api, api.user, service=True)
    async with sockets.in_process("/ws/v1/", {}) as socket:
        await socket.ok("auth", token=service.token, user_id="ada", tenant_id="default", is_eval=True)
        path = f"conversations/{(await socket.ask('Hi'))['conversation_id']}"
    assert (await service.acall("GET", path, X_User_Id="ada")).json()["is_eval"] is True
    assert (await service.acall("GET", path)).status_code == 404


@pytest.mark.parametrize(
    ("handshake", "fields", "code", "cause"),
    [
        ({}, {"userId": "ada"}, "invalid", "userId: there is no such field"),
        ({}, {"user_id": None}, "invalid", "user_id:"),
        ({}, {"user_id": ""}, "invalid", "is blank"),
        ({}, {"is_eval": "yes"}, "invalid", "is_eval:"),
        ({}, {"tenant_id": "other"}, "forbidden", "another tenant"),
        (
            {"X-User-Id": "ada"},
            {"user_id": "bob"},
            "forbidden",
            "user_id: the handshake already has X-User-Id",
        ),
    ],
)
async def test_an_unclear_auth_frame_is_not_taken_for_the_tokens_own_user(
    api, served, handshake, fields, code, cause
):
    service = await borrow(Api, api.user, service=True)
    async with sockets.in_process("/ws/v1/", handshake) as socket:
        refusal = await socket.request("auth", token=service.token, **fields)
        assert (refusal["code"], cause in refusal["message"]) == (code, True)
        with pytest.raises(sockets.Closed):
            await socket.frame()
