import pytest

from chatapp.agents import chat_models, members, readiness
from chatapp.models import Agent, ChatModel, SearchService
from chatapp.tools.setup import NO_SEARCH_SERVICE


def lacking(name):
    return readiness.lacking(Agent.objects.get(name=name))


def test_on_the_built_in_model_the_assistant_and_the_council_are_ready(owner):
    found = {agent.name: said for agent, said in readiness.lacking_each(Agent.objects.all()).items()}
    assert [name for name, said in found.items() if not said] == ["assistant", "council"]
    assert "has no domain yet" in found["expert"][0]
    search, model = found["team"]
    assert search == NO_SEARCH_SERVICE
    assert model.startswith("The built-in model is too small for “team”, “researcher”, “analyst”.")


def test_a_capable_model_and_a_search_service_make_the_team_ready(owner, outsider, endpoint):
    team = owner.tenant.agents.get(name="team")
    SearchService.objects.create(tenant=outsider.tenant)
    assert readiness.lacking(team) == [NO_SEARCH_SERVICE]
    SearchService.objects.create(tenant=owner.tenant)
    assert readiness.lacking(team) == []


def test_a_model_that_cannot_call_tools_is_named(owner, endpoint):
    ChatModel.objects.filter(pk=chat_models.register().pk).update(supports_tools=False)
    assert lacking("analyst") == ["The model “small” cannot call tools. Give “analyst” one that can."]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"tools": ["gone"]}, "The tool “gone” no longer exists."),
        ({"kind": "team", "max_rounds": 0}, "The team “a” has no rounds of tools"),
        ({"kind": "council", "tools": ["web_search"]}, "The council “a” does not use its own tools."),
    ],
)
def test_a_members_lack_is_said_once_even_in_a_cycle(owner, endpoint, fields, said):
    member = owner.tenant.agents.create(name="a", **fields)
    outer = owner.tenant.agents.create(name="outer", kind="team")
    members.replace(outer, [member, outer])
    members.replace(member, [outer])
    [sentence] = lacking("outer")
    assert sentence.startswith(said)
