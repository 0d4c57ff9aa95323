import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chatapp.agents import chat_models, defaults, export, loading, members
from chatapp.models import Agent, Provider, Tenant


def exportagents(*names, **options):
    call_command("exportagents", *names, stdout=(output := StringIO()), **options)
    return output.getvalue()


def test_an_export_reads_like_a_file_that_someone_wrote(loadagents):
    text = """\
name: desk
kind: team
members: [inner, b]
instructions: |-
  Be brief.
  Café: “yes”.
examples:
  - Hello
---
name: inner
kind: council
members: [b, desk]
---
name: b
tools: [calculate]
"""
    loadagents(text)
    assert exportagents("desk") == text


def test_all_agents_load_again_unchanged(loadagents):
    assert loadagents(exportagents()) == [f"{agent}: unchanged" for agent in Agent.objects.all()]


def test_a_wrong_name_gets_a_guess_and_creates_nothing(loadagents):
    loadagents("name: theirs", tenant="acme")
    with pytest.raises(CommandError, match=r'Unknown agent "analist"\. Did you mean "analyst"'):
        exportagents("analist")
    with pytest.raises(CommandError, match='Unknown agent "theirs"'):
        exportagents("theirs")
    with pytest.raises(CommandError, match=r'Unknown tenant "acne"\. Did you mean "acme"'):
        exportagents(tenant="acne")
    assert Tenant.objects.count() == 2


def test_an_export_holds_no_key_or_header_value(loadagents):
    tenant = defaults.tenant("default")
    provider = Provider(tenant=tenant, name="Vendor", base_url="https://vendor.example/hush")
    provider.api_key = "hush"
    provider.save()
    harmless = {"eos_token": "</s>", "format": {"properties": {"password": {"type": "string"}}}}
    secret = {"api_key": "hush", "extra_headers": {"X-Own": "hush"}, "routes": [{"apiKey": "hush"}]}
    Agent.objects.create(
        tenant=tenant, name="a", model=provider.chat_models.create(name="m"), params=harmless | secret
    )
    text = exportagents("a")
    assert "hush" not in text
    assert '# Left out of params as a credential: "api_key"' in text
    loadagents(text)
    assert Agent.objects.get(name="a").params == harmless | {"routes": [{}]}


LOOKALIKES = ["no", "null", "~", "1e3", "010", "0o7", "nan", "tRue", "1_0", "<<", "=", "---", "12:30", "-"]
TEXT = st.sampled_from(LOOKALIKES) | st.text(
    st.sampled_from(" \n\r\t#:-'\"\\|\x85\xa0\u2028\ufeff\x1b")
    | st.characters(codec="utf-8", min_codepoint=1),
    max_size=12,
)
PROSE = TEXT.map(str.strip)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e15, 1e15) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
NAMES = ["a", "no", "null", "010", "1e3", "-", "team", "assistant"]
TOOLS = st.lists(st.sampled_from(["calculate", "current_time", "run_python"]), unique=True)


@st.composite
def agents(draw):
    kind, tools = draw(st.sampled_from(Agent.Kind.values)), draw(TOOLS)
    fields = {
        "description": PROSE,
        "instructions": PROSE,
        "temperature": st.none() | st.floats(0, 2),
        "max_tokens": st.none() | st.integers(1, 10_000_000),
        "params": st.dictionaries(TEXT, JSON, max_size=3),
        "needs_approval": st.sampled_from([[], ["ask_agent"], [] if kind == "council" else tools]),
        "output_schema": st.none() | st.fixed_dictionaries({"const": JSON, "title": TEXT}),
        "examples": st.lists(PROSE.filter(bool), max_size=2),
        "max_rounds": st.integers(0, 100),
        **dict.fromkeys(["time_limit", "max_depth", "max_children", "member_time_limit"], st.integers(1, 10)),
        **dict.fromkeys(["model", "fallback_model"], st.booleans()),
    }
    return {"kind": kind, "tools": tools, **draw(st.fixed_dictionaries(fields))}


def described(tenant):
    found = {row["name"]: row | {"id": 0, "tenant_id": 0, "version": 0} for row in tenant.agents.values()}
    for agent in tenant.agents.all():
        found[agent.name]["members"] = [member.name for member in members.of(agent)]
    return json.dumps(found, sort_keys=True)  # Which tells 1 from true.


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from(NAMES), agents(), min_size=1, max_size=4), st.data())
def test_an_export_loads_again_to_the_same_agents(db, tmp_path, drawn, data):
    with transaction.atomic():
        first, second, model = defaults.tenant("first"), defaults.tenant("second"), chat_models.register()
        first.agents.filter(name__in=drawn).delete()
        for name, fields in drawn.items():
            chosen = {key: model if fields[key] else None for key in ("model", "fallback_model")}
            first.agents.create(name=name, **fields | chosen)
        everyone = list(first.agents.all())
        for agent in first.agents.exclude(kind="single"):
            members.replace(agent, data.draw(st.lists(st.sampled_from(everyone), unique=True, max_size=3)))

        (path := tmp_path / "agents.yaml").write_bytes(export.named("first", []).encode())
        loading.load([path], "second")

        assert described(second) == described(first)
        transaction.set_rollback(True)
