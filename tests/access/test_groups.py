import pytest

from chatapp.accounts import users
from chatapp.agents import chat_models, members
from chatapp.agents import queries as agents
from chatapp.core.errors import Forbidden
from chatapp.models import Agent, Collection, Group, Provider
from chatapp.models.transactions import borrow
from chatapp.runs import actions
from tests.admin.conftest import signed_in
from tests.admin.pages import ask
from tests.porting.samples import exported, imported
from tests.support import sockets
from tests.support.api import Api, over_asgi
from tests.support.model_server import Call


@pytest.fixture
def sales(owner, endpoint):
    """The owner is in it. It grants the agent `closer` and the model `costly`."""
    group = Group.objects.create(tenant=owner.tenant, name="sales")
    group.members.add(owner)
    group.agents.create(tenant=owner.tenant, name="closer", restricted=True)
    group.chat_models.create(provider=chat_models.register().provider, name="costly", restricted=True)
    return group


def names(user):
    return [agent.name for agent in agents.choices(user)]


def test_lists_and_pickers_hold_them_only_for_members_and_administrators(sales, owner, teammate):
    handbook = Collection.objects.create(tenant=owner.tenant, name="handbook")
    handbook.agents.add(sales.agents.get())
    manager = users.add("manager", owner.tenant, staff=True)
    for user, is_open in [(owner, True), (manager, True), (teammate, False)]:
        api, browser, conversation = Api(user), signed_in(user), ask(user, "Hello")
        dialog = f"/c/{conversation.pk}/regenerate/?message={conversation.head_id}"
        for response in (browser.get("/"), browser.get(dialog), api.call("GET", "choices")):
            assert ("closer" in response.text, "costly" in response.text) == (is_open, is_open)
        for path, name in [("agents", "closer"), ("collections", "closer"), ("models", "costly")]:
            assert (name in api.call("GET", path).text) == is_open
        assert ("costly" in browser.get("/partials/model/?model=costly").text) == is_open
        for response in (api.call("GET", "agents/closer"), browser.get("/partials/empty/?agent=closer")):
            assert response.status_code == (200 if is_open else 404)


@pytest.mark.parametrize(
    ("field", "header", "name"), [("agent", "X_Agent_Schema", "closer"), ("model", "X_Model_Name", "costly")]
)
def test_no_request_can_name_what_is_closed(sales, teammate, field, header, name):
    api, conversation = Api(teammate), ask(teammate, "Hello")
    actions.stop_all(conversation.pk)
    question = {"content": "Hello"}
    for method, path, body in [
        ("POST", "messages", question),
        ("POST", "conversations", {}),
        ("PATCH", f"conversations/{conversation.pk}", {}),
        ("POST", f"conversations/{conversation.pk}/messages", question),
        ("POST", f"messages/{conversation.head_id}/edit", question),
        ("POST", f"messages/{conversation.head_id}/regenerate", {}),
    ]:
        assert api.call(method, path, body | {field: name}).status_code == 404, path
        assert api.call(method, path, body, **{header: name}).status_code == 404, path
    assert signed_in(teammate).post("/", question | {field: name}).status_code == 404
    assert teammate.conversations.get().runs.count() == 1


@pytest.mark.parametrize("choice", [{"agent": "closer"}, {"model": "costly"}], ids=["agent", "model"])
def test_once_withdrawn_a_conversation_is_read_but_goes_on_only_with_another(sales, owner, choice):
    api, conversation = Api(owner), ask(owner, "Hello", **choice)
    actions.stop_all(conversation.pk)
    sales.members.clear()
    send = f"conversations/{conversation.pk}/messages"
    for path, body in [
        (send, {"content": "More"}),
        (send, {"content": "More"} | choice),
        (f"messages/{conversation.head_id}/edit", {"content": "Other"}),
        (f"messages/{conversation.head_id}/regenerate", {}),
        (f"runs/{conversation.runs.get().pk}/retry", {}),
    ]:
        refusal = api.call("POST", path, body)
        assert (refusal.status_code, "not open to you" in refusal.text) == (403, True), path
    assert "Hello" in signed_in(owner).get(f"/c/{conversation.pk}/").text
    fork = api.call("POST", f"conversations/{conversation.pk}/fork", {}).json()
    assert (fork["agent"], fork["model"]) == ("assistant", None)
    assert api.call("POST", send, {"content": "More", "agent": "assistant", "model": ""}).status_code == 202


def test_an_import_brings_no_access(sales, owner, teammate, uploads):
    actions.stop_all(ask(owner, "Hello", agent="closer", model="costly").pk)
    imported(teammate, exported(owner))
    assert list(teammate.conversations.values_list("agent__name", "model")) == [("assistant", None)]


async def test_the_openai_endpoint_follows_groups_in_a_tool_loop_too(served, sales, owner):
    headers = sockets.bearer((await borrow(Api, owner)).token)
    tools = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]
    body = {"model": "closer", "tools": tools, "messages": [{"role": "user", "content": "Hello"}]}
    assert b"closer" in (await over_asgi("GET", "/v1/models", None, headers)).content
    served.reply(Call("weather"))
    called = (await over_asgi("POST", "/v1/chat/completions", body, headers)).json()["choices"][0]["message"]
    await sales.members.aclear()
    assert b"closer" not in (await over_asgi("GET", "/v1/models", None, headers)).content
    assert (await over_asgi("POST", "/v1/chat/completions", body, headers)).status_code == 404
    body["messages"] += [
        called,
        {"role": "tool", "tool_call_id": called["tool_calls"][0]["id"], "content": "Sun"},
    ]
    assert (await over_asgi("POST", "/v1/chat/completions", body, headers)).status_code == 403


def test_a_restricted_default_agent_gives_way_to_the_first_that_is_open(sales, owner, teammate):
    Agent.objects.update(restricted=True)
    assert ask(owner, "Hello").agent.name == "closer"
    with pytest.raises(Forbidden):
        ask(teammate, "Hello")
    page = signed_in(teammate).get("/").text
    assert "No agent is open to you" in page
    assert "assistant" not in page


def test_a_deleted_agents_conversation_does_not_lead_to_a_restricted_default(sales, owner):
    conversation = ask(owner, "Hello", agent="closer")
    sales.agents.get().delete()
    Agent.objects.update(restricted=True)
    with pytest.raises(Forbidden):
        ask(owner, "More", conversation_id=conversation.pk)


def test_a_team_is_closed_if_a_member_at_any_depth_is(sales, owner, teammate):
    outer, inner = (
        Agent.objects.create(tenant=owner.tenant, name=name, kind="team") for name in ("outer", "inner")
    )
    members.replace(outer, [inner])
    members.replace(inner, [outer, sales.agents.get()])
    assert {"outer", "inner"} <= set(names(owner))
    assert {"outer", "inner"}.isdisjoint(names(teammate))


@pytest.mark.parametrize("field", ["model", "fallback_model"])
def test_an_agent_is_closed_if_its_model_is(sales, owner, teammate, field):
    Agent.objects.create(tenant=owner.tenant, name="thinker", **{field: sales.chat_models.get()})
    assert ("thinker" in names(owner), "thinker" in names(teammate)) == (True, False)


def test_a_restricted_default_model_closes_the_agents_that_name_none(sales, owner, teammate):
    provider = Provider.objects.create(tenant=owner.tenant, name="Vendor")
    sales.chat_models.create(provider=provider, name="own", restricted=True, is_default=True)
    Agent.objects.create(tenant=owner.tenant, name="plain", model=chat_models.register())
    assert (names(owner)[0], names(teammate)) == ("assistant", ["plain"])


def test_a_shared_model_is_closed_to_a_tenant_without_a_group_of_it_and_to_its_administrators(
    sales, outsider
):
    assert "costly" not in agents.model_choices(outsider)
    sales.chat_models.get().groups.create(tenant=outsider.tenant, name="theirs")
    assert "costly" in agents.model_choices(outsider)
    assert "costly" not in agents.model_choices(users.add("other", outsider.tenant))


def test_the_last_resort_model_is_no_way_around_its_restriction(endpoint, outsider):
    type(chat_models.register()).objects.update(restricted=True)
    with pytest.raises(Forbidden):
        ask(outsider, "Hello")


def test_deleting_the_last_group_opens_nothing(sales, owner):
    sales.delete()
    assert "closer" not in names(owner)
    assert "costly" not in agents.model_choices(owner)


def test_where_nothing_is_restricted_the_check_is_one_query(owner, django_assert_num_queries):
    assistant = agents.find(owner, None)
    with django_assert_num_queries(1):
        agents.check_run(owner, assistant, None)
