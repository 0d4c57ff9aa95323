from chatapp.agents import defaults, members
from chatapp.models import Agent

SHIPPED = ["analyst", "assistant", "council", "expert", "researcher", "team"]


def names(agents):
    return [agent.name for agent in agents]


def test_each_new_tenant_gets_its_own_copies(owner, outsider):
    for tenant in (owner.tenant, outsider.tenant):
        assert names(tenant.agents.all()) == SHIPPED
        team = members.of(tenant.agents.get(name="team"))
        assert names(team) == ["researcher", "analyst", "expert"]
        assert {member.tenant for member in team} == {tenant}


def test_changes_and_deletions_last_but_the_assistant_comes_back(owner):
    Agent.objects.filter(name="expert").update(instructions="Bees.")
    Agent.objects.exclude(name="expert").delete()
    tenant = defaults.tenant(owner.tenant.slug)
    assert names(tenant.agents.all()) == ["assistant", "expert"]
    assert tenant.agents.get(name="expert").instructions == "Bees."
    assert tenant.agents.get(name="assistant").tools == ["calculate", "current_time"]


def test_a_file_replaces_a_shipped_agent_whole(loadagents):
    assert loadagents("name: team\n---\nname: plain") == ["team: updated", "plain: created"]
    plain, team = Agent.objects.filter(name__in=["team", "plain"]).values()
    assert team == plain | {"id": team["id"], "name": "team", "version": 2}
    assert not Agent.objects.get(name="team").memberships.exists()
