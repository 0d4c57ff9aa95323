import pytest

from chatapp.agents import export, loading, readiness
from chatapp.core.errors import Invalid
from chatapp.models import Agent, Group, ShieldHit
from tests.admin.conftest import staff as staff
from tests.admin.pages import AGENT, errors, url

FILE = r"""name: guarded
redact: [email, card]
redact_patterns:
  - EMP-\d{3,6}
  - '[A-Z]{2} \d+'
topic: Pensions.
topic_reply: Only pensions here.
topic_fails_open: true
"""


def test_a_file_sets_a_shield_and_an_export_gives_it_back(owner, tmp_path):
    (path := tmp_path / "a.yaml").write_text(FILE)
    [loaded] = loading.load([path], "default")
    assert loaded.agent.redact_patterns == [r"EMP-\d{3,6}", r"[A-Z]{2} \d+"]
    assert export.text([loaded.agent]) == FILE


def test_a_file_is_told_where_its_shield_is_wrong(owner, tmp_path):
    (path := tmp_path / "a.yaml").write_text(
        "name: a\nredact: [emial]\nredact_patterns:\n  - ok\n  - (open\n"
    )
    with pytest.raises(
        Invalid, match=r'(?s)a.yaml:2.*Did you mean "email".*a.yaml:5.*Pattern 2: Not a valid'
    ):
        loading.load([path], "default")


def test_the_form_names_a_bad_pattern_and_keeps_what_was_typed(staff, outsider):
    form = AGENT | {"redact": ["key"], "redact_patterns": "EMP-\\d+\r\n\r\n(open", "topic": "Pensions."}
    theirs = Group.objects.create(tenant=outsider.tenant, name="theirs")
    refused = staff.post(url(Agent, "add"), form | {"groups": [theirs.pk]})
    assert errors(refused).keys() == {"redact_patterns", "groups"}
    assert "(open" in refused.text
    staff.post(url(Agent, "add"), form | {"redact_patterns": "EMP-\\d+\r\n\r\nx y"})
    agent = Agent.objects.get(name="helper")
    assert (agent.redact, agent.redact_patterns, agent.topic) == (["key"], [r"EMP-\d+", "x y"], "Pensions.")


def test_hits_are_listed_in_words_and_cannot_be_removed(staff):
    hit = ShieldHit.objects.create(tenant=staff.user.tenant, agent_name="a", rule="card", place="message")
    assert "Card numbers" in staff.get(url(ShieldHit)).text
    assert staff.post(url(hit, "delete"), {"post": "yes"}).status_code == 403


def test_staff_are_told_that_the_built_in_model_cannot_check_a_topic(owner):
    agent = Agent.objects.create(tenant=owner.tenant, name="pensions", topic="Pensions.")
    assert "too small to check the topic" in readiness.lacking(agent)[0]
