"""Listing agents, models and tools, and the paging that all lists share."""

from unittest.mock import Mock

import pytest

from chatapp import service
from chatapp.agents import chat_models, members
from chatapp.api.openapi.document import document
from chatapp.knowledge import collections
from chatapp.models import Agent, Provider
from tests.support.api import Api
from tests.support.model_server import NAME

BOUNDED = {"list_folders", "list_tokens", "list_imports", "list_shares_of_conversation"}
"""A user has at most 100 of each."""


@pytest.fixture
def stocked(api, outsider):
    tenant = api.user.tenant
    provider = Provider(tenant=tenant, name="Vendor", base_url="https://hush.example/v1")
    provider.api_key = "hush-key"
    provider.save()
    provider.chat_models.create(name="large", supports_images=True, context_tokens=9_000)
    provider.chat_models.create(name="withheld", selectable=False)
    clerk = Agent.objects.create(tenant=tenant, name="clerk", selectable=False, tools=["run_python", "gone"])
    Agent.objects.create(tenant=tenant, name="unused", selectable=False, tools=["fetch_url"])
    office = Agent.objects.create(tenant=tenant, name="Office", kind="team", instructions="hush")
    members.replace(office, [clerk])
    Agent.objects.create(tenant=outsider.tenant, name="theirs", tools=["web_search"])


def by_name(api, path):
    response = api.call("GET", path)
    assert b"hush" not in response.content
    return {item["name"]: item for item in response.json()["items"]}


def test_agents_are_those_that_the_caller_may_choose_the_default_first(api, stocked):
    agents = by_name(api, "agents")
    assert [(name, agent["default"]) for name, agent in agents.items()][:2] == [
        ("assistant", True),
        ("Office", False),
    ]
    assert agents.keys().isdisjoint({"clerk", "unused", "theirs"})
    office = api.call("GET", "agents/Office").json()
    assert (office["kind"], office["members"], office["model"]) == ("team", ["clerk"], NAME)
    assert "“gone” no longer exists" in office["lacking"][0]
    assert [api.call("GET", f"agents/{name}").status_code for name in ("clerk", "theirs", "a%00")] == [
        403,
        404,
        404,
    ]


def test_models_are_the_tenants_own_and_the_shared_less_those_withheld(api, stocked, outsider):
    models = by_name(api, "models")
    assert {name: model["default"] for name, model in models.items()} == {"large": False, NAME: True}
    assert (models["large"]["context_tokens"], models["large"]["supports_images"]) == (9_000, True)
    assert list(by_name(Api(outsider), "models")) == [NAME]


def test_tools_are_those_that_a_chosen_agent_can_reach(api, stocked):
    Agent.objects.filter(tenant=api.user.tenant).exclude(name__in=["assistant", "Office"]).update(
        selectable=False
    )
    tools = by_name(api, "tools")
    assert tools.keys().isdisjoint({"fetch_url", "web_search", "gone"})
    assert (tools["run_python"]["agents"], tools["calculate"]["parameters"]["required"]) == (
        ["Office"],
        ["expression"],
    )


def test_the_built_in_model_tells_how_its_start_goes_and_can_be_started_again(owner, monkeypatch):
    api = Api(owner)
    assert by_name(api, "models")[chat_models.BUILT_IN]["startup"]["state"] == "failed"
    monkeypatch.setattr(service, "restart_builtin", restart := Mock())
    assert (api.call("POST", "models/built-in/restart").status_code, restart.call_count) == (204, 1)


@pytest.mark.parametrize(
    "path", ["agents", "models", "tools", "collections", "sidebar/recent", "conversations"]
)
def test_a_list_read_one_at_a_time_is_the_whole_list(api, stocked, path):
    for owner in (None, api.user):  # A shared collection may have the name of one's own.
        collections.create(api.user.tenant_id, "notes", owner=owner)
        api.call("POST", "conversations")
    whole, seen, cursor = api.call("GET", path).json(), [], ""
    while cursor is not None:
        page = api.call("GET", f"{path}?limit=1&cursor={cursor}").json()
        seen, cursor = [*seen, page["items"]], page["next"]
    assert (len(seen) > 1, whole["next"]) == (True, None)
    assert seen == [[item] for item in whole["items"]]
    for bad in ("cursor=%00z", "limit=0", "limit=201"):
        assert api.call("GET", f"{path}?{bad}").json()["error"]["message"].startswith(bad.partition("=")[0])


def test_every_list_that_can_grow_takes_a_cursor_and_a_limit():
    schemas, unpaged = document()["components"]["schemas"], set()
    for operation in filter(None, (methods.get("get") for methods in document()["paths"].values())):
        body = operation["responses"]["200"]["content"].get("application/json", {}).get("schema", {})
        fields = schemas.get(body.get("$ref", "").rpartition("/")[2], {}).get("properties", {})
        taken = {parameter.get("name") for parameter in operation["parameters"]}
        if "items" in fields and not ("next" in fields and {"cursor", "limit"} <= taken):
            unpaged.add(operation["operationId"])
    # The best few; up to a year's days; those that cover one caller.
    assert unpaged == BOUNDED | {"search_collection", "get_usage", "get_budgets"}
