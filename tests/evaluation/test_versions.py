import pytest

from chatapp.agents import loading, rollback, versions
from chatapp.core.errors import Invalid
from chatapp.models import Agent, AgentVersion, AuditEntry, ChatModel, Collection, Group
from tests.admin.pages import AGENT, act, errors, url

FULL = """
name: helper
kind: team
model: large
members: [second, first]
collections: [handbook]
tools: [echo]
instructions: "Be brief.\\nBe kind."
params: {seed: 1}
redact: [email]
---
name: first
---
name: second
"""


@pytest.fixture
def load(owner, endpoint, tmp_path):
    def load(text):
        (path := tmp_path / "agents.yaml").write_text(text)
        return loading.load([path], "default")[0].agent

    return load


def history(agent):
    return list(agent.versions.order_by("number").values_list("number", "changed"))


def test_shipped_agents_and_those_from_before_an_upgrade_have_a_first_version(owner):
    assert set(Agent.objects.values_list("version", flat=True)) == {1}
    old = Agent.objects.create(tenant=owner.tenant, name="old")
    versions.record_missing()
    old.refresh_from_db()
    assert (old.version, history(old)) == (1, [(1, [])])


def test_a_file_makes_a_version_only_if_it_changes_something(load):
    load(FULL)
    assert load(FULL).version == 1
    agent = load(FULL.replace("[second, first]", "[first, second]").replace("seed: 1", "seed: true"))
    assert history(agent) == [(1, []), (2, ["params", "members"])]


def test_the_console_makes_a_version_only_if_it_changes_something(staff):
    assert errors(staff.post(url(Agent, "add"), AGENT)) == {}
    agent = Agent.objects.get(name="helper")
    for instructions in ("", "Be brief.", "Be brief."):
        assert errors(staff.post(url(agent, "change"), AGENT | {"instructions": instructions})) == {}
    agent.refresh_from_db()
    assert (agent.version, history(agent)) == (2, [(1, []), (2, ["instructions"])])
    assert agent.versions.get(number=2).author == staff.user


def test_deleting_what_an_agent_uses_makes_a_version_and_renaming_it_does_not(
    load, django_capture_on_commit_callbacks
):
    agent = load(FULL)
    Agent.objects.filter(name="second").update(name="renamed")
    for rows in (Agent.objects.filter(name="first"), ChatModel.objects.filter(name="large")):
        with django_capture_on_commit_callbacks(execute=True):
            rows.delete()
    assert history(agent)[1:] == [(2, ["members"]), (3, ["model"])]


def test_rolling_back_restores_how_it_answers_but_not_who_may_use_it(load, owner):
    agent = load(FULL)
    agent.groups.add(Group.objects.create(tenant=owner.tenant, name="contractors"))
    Agent.objects.filter(pk=agent.pk).update(public=True)
    versions.catch_up([agent])
    good = agent.versions.get(number=2)
    load("name: helper")
    agent.groups.clear()
    Agent.objects.filter(pk=agent.pk).update(public=False, restricted=True)

    agent = rollback.roll_back(good, None)
    assert versions.differing(versions.read(good.snapshot), versions.current(agent)) == [
        "restricted",
        "public",
        "groups",
    ]
    assert agent.versions.get(number=agent.version).note == "Rolled back to version 2"
    with pytest.raises(Invalid, match="already answers as version 2"):
        rollback.roll_back(good, None)


def test_rolling_back_names_all_that_is_gone_and_changes_nothing(load, staff, monkeypatch):
    first = load(FULL).versions.get()
    load("name: helper")
    for rows in (
        Agent.objects.filter(name="first"),
        ChatModel.objects.filter(name="large"),
        Collection.objects.all(),
    ):
        rows.delete()
    monkeypatch.setattr("chatapp.tools.catalogue.offered", lambda tenant_id: [])
    page = staff.post(url(first, "rollback"), {"current": 2}).text
    for gone in ("member “first”", "model “large”", "collection “handbook”", "tool “echo”"):
        assert gone in page
    assert Agent.objects.get(name="helper").version == 2


def test_staff_see_what_differs_and_roll_back(load, staff):
    load(FULL)
    agent = load(FULL.replace("Be kind.", "Be <b>rude</b>."))
    first, second = agent.versions.order_by("number")
    page = staff.get(act(staff, "compare", second, first).url).text
    assert "<span>Be brief.</span><del>Be kind.</del>" in page
    assert "<ins>Be &lt;b&gt;rude&lt;/b&gt;.</ins>" in page
    assert "changed meanwhile" in staff.post(url(first, "rollback"), {"current": 1}).text
    assert "as version 3" in staff.post(url(first, "rollback"), {"current": 2}, follow=True).text
    assert Agent.objects.get(name="helper").instructions == "Be brief.\nBe kind."
    assert AuditEntry.objects.get(action="agent.rolled_back").details == {"to": 1, "version": 3}


def test_only_the_tenants_administrators_reach_versions(load, support, analyst, stranger):
    load(FULL)
    first = load("name: helper").versions.get(number=1)
    for client, status in ((support, 403), (analyst, 403), (stranger, 404)):
        assert client.get(url(first, "change")).status_code == status
        assert client.get(f"{url(AgentVersion)}of/{first.agent_id}/1/").status_code == status
        assert client.post(url(first, "rollback"), {"current": 2}).status_code == status
    own = AgentVersion.objects.filter(tenant=stranger.user.tenant).first()
    assert stranger.get(url(own, "change"), {"other": first.pk}).status_code == 404
