from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from chatapp.models import Agent, ChatModel, Tenant


@pytest.fixture
def loadagents(transactional_db, tmp_path, monkeypatch):
    """Run the command on one file for each text, and return the lines that it prints."""
    monkeypatch.chdir(tmp_path)

    def run(*texts, **options):
        names = [f"{number}.yaml" for number, _ in enumerate(texts, 1)]
        for name, text in zip(names, texts, strict=True):
            Path(name).write_text(text)
        call_command("loadagents", *names, stdout=(output := StringIO()), **options)
        return output.getvalue().splitlines()

    return run


@pytest.fixture
def endpoint(settings):
    settings.MODEL_BASE_URL = "http://127.0.0.1:1/v1"
    settings.MODEL_NAME = "small"


FULL = """\
name: a
description: Adds.
model: small
instructions: Be brief.
temperature: 0.2
max_tokens: 50
params: {top_p: 0.9}
tools: [calculate]
max_rounds: 2
time_limit: 30
examples: [1 + 1]
"""


def test_every_key_is_stored(loadagents, endpoint):
    assert loadagents(FULL) == ["a: created"]
    agent = Agent.objects.get(name="a", tenant__slug="default")
    assert (agent.description, agent.model.name, agent.instructions) == ("Adds.", "small", "Be brief.")
    assert (agent.temperature, agent.max_tokens, agent.params) == (0.2, 50, {"top_p": 0.9})
    assert (agent.tools, agent.max_rounds, agent.time_limit) == (["calculate"], 2, 30)
    assert agent.examples == ["1 + 1"]


def test_a_key_that_is_left_out_goes_back_to_its_default(loadagents, endpoint):
    loadagents(FULL)
    before = Agent.objects.get(name="a")
    assert loadagents("name: a\n---\nname: b") == ["a: updated", "b: created"]
    a, b = Agent.objects.filter(name__in=["a", "b"]).values()
    assert a == b | {"id": before.pk, "name": "a"}


def test_loading_again_changes_nothing(loadagents, endpoint):
    loadagents(FULL)
    assert loadagents(FULL) == ["a: unchanged"]


def test_a_new_tenant_gets_its_own_agents(loadagents):
    loadagents("name: a\ndescription: Ours")
    assert loadagents("name: a", tenant="acme") == ["a: created"]
    assert [agent.name for agent in Tenant.objects.get(slug="acme").agents.all()] == ["a", "assistant"]
    assert Agent.objects.get(name="a", tenant__slug="default").description == "Ours"


def test_a_new_model_is_added_once_and_announced(loadagents, endpoint):
    assert loadagents("name: a\nmodel: large", "name: b\nmodel: large") == [
        'a: created (added the model "large" to the endpoint "Environment")',
        "b: created",
    ]


def test_one_problem_leaves_everything_as_it_was(loadagents, endpoint):
    with pytest.raises(CommandError, match="Nothing was loaded"):
        loadagents("name: a\nmodel: large", "name: b\nmax_rounds: many", tenant="acme")
    assert not Tenant.objects.filter(slug="acme").exists()
    assert not Agent.objects.filter(name="a").exists()
    assert not ChatModel.objects.filter(name="large").exists()


def test_the_problems_of_all_files_come_together_and_in_order(loadagents):
    with pytest.raises(CommandError) as caught:
        loadagents("name: a\nmodel: large\ntool: [calculate]", "name: a")
    _, model, key, twice = str(caught.value).splitlines()
    assert model.startswith("1.yaml:2: There is no model named 'large'")
    assert key == '1.yaml:3: Unknown key "tool". Did you mean "tools"?'
    assert twice == '2.yaml:1: The agent "a" is already defined at 1.yaml:1.'


def test_a_bad_tenant_is_refused(loadagents):
    with pytest.raises(CommandError, match="cannot name a tenant"):
        loadagents("name: a", tenant="two words")
