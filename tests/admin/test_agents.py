import re

import pytest

from chatapp.admin.agent_form import AgentForm
from chatapp.agents import members
from chatapp.models import Agent, Conversation, Provider
from tests.admin.pages import AGENT, act, ask, errors, url


def test_the_form_stores_tools_examples_and_params_as_data(staff):
    typed = {
        "tools": ["calculate"],
        "examples": "One\r\n\r\n Two ",
        "params": '{"top_p": 0.5}',
        "instructions": "Be\r\nbrief.",
    }
    assert not errors(staff.post(url(Agent, "add"), AGENT | typed))
    agent = Agent.objects.get(name="helper")
    assert (agent.tools, agent.examples, agent.params) == (["calculate"], ["One", "Two"], {"top_p": 0.5})
    assert agent.instructions == "Be\nbrief."


def test_saving_an_untouched_form_loses_nothing_that_a_file_gave(staff):
    given = {"tools": ["from_a_module"], "examples": ["Two\nlines", "More"], "params": {"stop": ["é"]}}
    agent = Agent.objects.create(tenant=staff.user.tenant, name="helper", **given)
    form = staff.get(url(agent, "change")).context["adminform"].form
    shown = {field.name: field.value() for field in form if field.value() is not None}
    assert not errors(staff.post(url(agent, "change"), shown))
    assert Agent.objects.values(*given).get(name="helper") == given


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", "assistant"),
        ("tools", "unknown"),
        ("params", "[1]"),
        ("params", '{"a": NaN}'),
        ("params", r'{"a": "\u0000"}'),
        ("params", r'{"\ud83d": 1}'),
        pytest.param("params", '{"a":' * 5000, id="deep"),
        pytest.param("examples", "a\n" * 21, id="many-examples"),
        pytest.param("examples", "a" * 2001, id="long-example"),
        ("max_tokens", 10_000_001),
        ("max_rounds", 101),
        ("temperature", "nan"),
    ],
)
def test_a_bad_value_is_an_error_at_its_field(staff, field, value):
    assert list(errors(staff.post(url(Agent, "add"), AGENT | {field: value}))) == [field]


def test_a_name_taken_after_the_check_is_a_form_error_too(staff, monkeypatch):
    def too_early(form):
        monkeypatch.undo()
        return form.cleaned_data["name"]

    monkeypatch.setattr(AgentForm, "clean_name", too_early)
    assert "already" in errors(staff.post(url(Agent, "add"), AGENT | {"name": "assistant"}))["name"]


def test_a_superuser_gives_an_agent_only_a_model_of_its_tenant(root, outsider):
    theirs = Provider.objects.create(tenant=outsider.tenant, name="Theirs").chat_models.create(name="m")
    form = AGENT | {"model": theirs.pk}
    assert (
        "not offered" in errors(root.post(url(Agent, "add"), form | {"tenant": root.user.tenant_id}))["model"]
    )
    assert not errors(root.post(url(Agent, "add"), form | {"tenant": outsider.tenant_id}))


def test_the_assistant_is_neither_renamed_nor_deleted(staff):
    assistant = Agent.objects.get(name="assistant")
    assert not errors(staff.post(url(assistant, "change"), AGENT))
    staff.post(url(assistant, "delete"), {"post": "yes"})
    act(staff, "delete_selected", assistant, post="yes")
    assert Agent.objects.get(pk=assistant.pk).name == "assistant"


def test_deleting_an_agent_or_a_provider_keeps_conversations(staff, owner):
    provider = Provider.objects.create(tenant=owner.tenant, name="Vendor")
    agent = Agent.objects.create(
        tenant=owner.tenant, name="helper", model=provider.chat_models.create(name="m")
    )
    ask(owner, "Hello", agent="helper", model="m")
    for row in [provider, agent]:
        assert "stay" in staff.get(url(row, "delete")).text
        staff.post(url(row, "delete"), {"post": "yes"})
    assert list(Conversation.objects.values_list("title", "agent", "model")) == [("Hello", None, None)]


def stored(name, client):
    return client.user.tenant.agents.get(name=name)


def test_the_form_stores_a_team(staff):
    model = Provider.objects.create(tenant=staff.user.tenant, name="Vendor").chat_models.create(name="m")
    typed = {
        "kind": "team",
        "members": ["expert", "", "analyst", ""],
        "tools": ["calculate"],
        "needs_approval": ["calculate", "ask_agent"],
        "output_schema": '{"type": "object"}',
        "fallback_model": model.pk,
    }
    assert not errors(staff.post(url(Agent, "add"), AGENT | typed))
    agent = stored("helper", staff)
    assert [member.name for member in members.of(agent)] == ["expert", "analyst"]
    assert (agent.needs_approval, agent.fallback_model) == (["calculate", "ask_agent"], model)
    assert agent.output_schema == {"type": "object"}

    assert not errors(staff.post(url(agent, "change"), AGENT))
    agent.refresh_from_db()
    assert (agent.memberships.count(), agent.needs_approval, agent.output_schema) == (0, [], None)


@pytest.mark.parametrize(
    ("typed", "field", "cause"),
    [
        ({"members": ["expert"]}, "members", "A single agent has no members"),
        ({"kind": "council", "members": ["expert", "expert"]}, "members", "listed twice"),
        ({"kind": "team", "members": ["expert"] * 33}, "members", "the limit is 32"),
        ({"kind": "team", "needs_approval": ["run_python"]}, "needs_approval", "in each member"),
        ({"output_schema": '{"type": "objet"}'}, "output_schema", 'Did you mean "object"?'),
        ({"output_schema": '{"$ref": "other.json"}'}, "output_schema", "not local"),
        ({"output_schema": "type: object"}, "output_schema", "Not valid JSON"),
    ],
)
def test_the_form_keeps_the_rules_of_files(staff, typed, field, cause):
    found = errors(staff.post(url(Agent, "add"), AGENT | typed))
    assert list(found) == [field]
    assert cause in found[field]


def test_members_and_the_fallback_model_are_of_the_agents_own_tenant(root, outsider):
    outsider.tenant.agents.create(name="theirs")
    model = Provider.objects.create(tenant=outsider.tenant, name="Vendor").chat_models.create(name="m")
    form = AGENT | {"kind": "team", "members": ["theirs", "expert"], "fallback_model": model.pk}
    assert "theirs" not in root.get(url(Agent, "add")).text
    assert "theirs" in root.get(url(Agent, "add"), {"tenant": outsider.tenant_id}).text
    refused = root.post(url(Agent, "add"), form | {"tenant": root.user.tenant_id})
    assert set(errors(refused)) == {"members", "fallback_model"}
    assert not errors(root.post(url(Agent, "add"), form | {"tenant": outsider.tenant_id}))
    assert {member.tenant for member in members.of(Agent.objects.get(name="helper"))} == {outsider.tenant}


def test_staff_cannot_have_the_form_list_another_tenants_agents(staff, outsider):
    outsider.tenant.agents.create(name="theirs")
    assert "theirs" not in staff.get(url(Agent, "add"), {"tenant": outsider.tenant_id}).text


def test_the_list_and_the_form_say_what_an_agent_lacks(staff):
    assert "Needs setting up" in staff.get(url(Agent), {"q": "researcher"}).text
    assert "Needs setting up" not in staff.get(url(Agent), {"q": "assistant"}).text
    assert "Web search is not set up" in staff.get(url(stored("team", staff), "change")).text


def test_deleting_a_member_says_so(staff):
    expert, council = stored("expert", staff), stored("council", staff)
    assert "expert, which is a member of “council”, “team”" in staff.get(url(expert, "delete")).text
    assert "expert, which is a member of “team”<" in act(staff, "delete_selected", expert, council).text
    staff.post(url(expert, "delete"), {"post": "yes"})
    assert [member.name for member in members.of(council)] == ["assistant"]


def test_an_export_holds_the_members_and_only_one_tenant(root, stranger):
    response = act(root, "export", stored("council", root))
    assert response["Content-Disposition"] == 'attachment; filename="council.yaml"'
    assert re.findall("(?m)^name: (.*)", response.text) == ["council", "assistant", "expert"]
    assert act(root, "export", stored("team", root), stored("team", stranger)).status_code == 302
    assert "one tenant" in root.get(url(Agent)).text
