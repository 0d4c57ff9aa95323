import pytest

from chatapp.admin.agents import AgentForm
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
    assistant = Agent.objects.get()
    assert not errors(staff.post(url(assistant, "change"), AGENT))
    staff.post(url(assistant, "delete"), {"post": "yes"})
    act(staff, "delete_selected", assistant, post="yes")
    assert Agent.objects.get().name == "assistant"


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
