import pytest
from django.core.management import CommandError

from chatapp.agents import defaults, members
from chatapp.models import Agent, ChatModel, McpServer, Provider, Tenant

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
    assert a == b | {"id": before.pk, "name": "a", "version": 2}


def test_loading_again_changes_nothing(loadagents, endpoint):
    loadagents(FULL)
    assert loadagents(FULL) == ["a: unchanged"]


def test_a_new_tenant_gets_its_own_agents(loadagents):
    loadagents("name: a\ndescription: Ours")
    assert loadagents("name: a", tenant="acme") == ["a: created"]
    assert {"a", "assistant"} < {agent.name for agent in Tenant.objects.get(slug="acme").agents.all()}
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


TEAM = """\
name: desk
kind: team
members: [late, analyst, elsewhere]
fallback_model: large
tools: [ask_agent, calculate]
needs_approval: [calculate, ask_agent]
max_depth: 2
max_children: 1
member_time_limit: 60
output_schema:
  type: object
  required: [total]
---
name: late
"""


def roster(name):
    return [member.name for member in members.of(Agent.objects.get(name=name))]


def refusal(loadagents, *texts, **options):
    with pytest.raises(CommandError) as caught:
        loadagents(*texts, **options)
    return str(caught.value).splitlines()[1:]


def test_a_member_may_be_stored_or_defined_later_or_in_another_file(loadagents, endpoint):
    loadagents("\ufeff" + TEAM.replace("\n", "\r\n"), "name: elsewhere")
    desk = Agent.objects.get(name="desk")
    assert roster("desk") == ["late", "analyst", "elsewhere"]
    assert (desk.tools, desk.needs_approval) == (["calculate"], ["calculate", "ask_agent"])
    assert (desk.max_depth, desk.max_children, desk.member_time_limit) == (2, 1, 60)
    assert (desk.model, desk.fallback_model.name) == (None, "large")
    assert desk.output_schema == {"type": "object", "required": ["total"]}


def test_a_new_order_of_members_is_an_update(loadagents):
    council = "name: c\nkind: council\nmembers: "
    loadagents(council + "[expert, analyst]")
    assert loadagents(council + "[expert, analyst]") == ["c: unchanged"]
    assert loadagents(council + "[analyst, expert]") == ["c: updated"]
    assert roster("c") == ["analyst", "expert"]


def test_cycles_load(loadagents):
    loadagents("name: a\nkind: team\nmembers: [b, a]\n---\nname: b\nkind: council\nmembers: [a]")
    assert (roster("a"), roster("b")) == (["b", "a"], ["a"])


def test_what_is_unfinished_loads_with_a_note(loadagents, endpoint, capsys):
    assert loadagents("name: a\nkind: team\n---\nname: b\nneeds_approval: [calculate]") == [
        "a: created",
        "b: created",
    ]
    assert capsys.readouterr().err == "Note: The team “a” has no members. Give it some.\n"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            "tools:\n- calculator\n- calculate",
            '3: tools: Unknown tool "calculator". Did you mean "calculate"?',
        ),
        ("tools: [grap]", '2: tools: Unknown tool "grap". Did you mean "grep"?'),
        ("tools: [ask_agent]", '2: tools: Only a team has "ask_agent".'),
        (f"tools: {[f't{n}' for n in range(1001)]}", "2: tools: There are 1,001; the limit is 1,000."),
        (
            "needs_approval: [calculat]",
            '2: needs_approval: Unknown tool "calculat". Did you mean "calculate"?',
        ),
        ("kind: team\nneeds_approval: [run_python]", "3: needs_approval: The team itself does not call"),
        (
            "kind: team\nmembers:\n- expert\n- Analist",
            '5: members: Unknown agent "Analist". Did you mean "analyst"',
        ),
        ("kind: team\nmembers:\n- expert\n- expert", '5: members: "expert" is listed twice.'),
        ("kind: team\nmembers: " + "a, " * 33, "3: members: There are 33; the limit is 32."),
        ("members: [expert]", "2: members: A single agent has no members."),
        ("kind: taem\nmembers: [expert]", '2: kind: Unknown kind "taem". Did you mean "team"?'),
        ("fallback_model: large", "2: There is no model named 'large'"),
        ("examples: [" + "a," * 21 + "]", "2: examples: There are 21; the limit is 20."),
        ("examples:\n- a\n- " + "b" * 2001, "4: examples: Example 2 has 2,001 characters"),
        (f"params: {{a: {'x' * 100_000}}}", "2: params: As JSON, this has 100,009 characters"),
        (
            "output_schema:\n  properties:\n    total:\n      title: Sum\n      type: numbr",
            '6: output_schema: At properties.total.type: Unknown type "numbr". Did you mean "number"?',
        ),
        (
            "output_schema:\n  anyOf:\n  - {}\n  - $ref: b.json",
            '5: output_schema: At anyOf[1].$ref: "b.json" is not',
        ),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_a_broken_rule_is_named_with_its_line(loadagents, lines, expected):
    [problem] = refusal(loadagents, f"name: a\n{lines}")
    assert problem.startswith(f"1.yaml:{expected}")
    assert not Agent.objects.filter(name="a").exists()


def test_a_member_behind_broken_yaml_is_not_called_unknown(loadagents):
    [problem] = refusal(loadagents, "name: a\nkind: team\nmembers: [b]", "name: b\ntools: [")
    assert problem.startswith("2.yaml:")


def test_members_and_mcp_tools_come_from_the_own_tenant(loadagents):
    listed = [{"name": "find", "description": "", "parameters": {"type": "object"}}]
    McpServer.objects.create(
        tenant=defaults.tenant("acme"), name="crm", url="http://127.0.0.1:1", tools=listed
    )
    loadagents("name: theirs", tenant="acme")
    text = "name: a\nkind: team\nmembers: [theirs]\ntools: [crm__find]"
    member, tool = refusal(loadagents, text)
    assert 'Unknown agent "theirs"' in member
    assert 'Unknown tool "crm__find"' in tool
    assert loadagents(text, tenant="acme") == ["a: created"]


def test_an_agent_keeps_its_tool_that_has_gone_and_its_model_that_has_a_namesake(loadagents):
    tenant = defaults.tenant("default")
    own, _ = (Provider.objects.create(tenant=tenant, name=n).chat_models.create(name="m") for n in "ab")
    Agent.objects.create(tenant=tenant, name="a", tools=["gone"], model=own)
    assert loadagents("name: a\ntools: [gone]\nmodel: m") == ["a: unchanged"]
