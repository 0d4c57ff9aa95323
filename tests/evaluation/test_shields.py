from django.db import connection

from chatapp.engine import redaction
from chatapp.evaluation import actions, asking, capture
from chatapp.models import Agent, Conversation, Feedback, ShieldHit
from tests.evaluation.making import add_case, talk


def test_a_slow_pattern_holds_no_transaction_and_its_hit_is_recorded(transactional_db, case_set, monkeypatch):
    in_transaction = set()

    def slow(sweep, rule, text, at):
        in_transaction.add(connection.in_atomic_block)
        raise redaction.TooSlow(rule)

    monkeypatch.setattr(redaction.Sweep, "_search", slow)
    agent = Agent.objects.create(tenant=case_set.tenant, name="hanging", redact_patterns=["(a|aa)+$"])
    add_case(case_set, "aaa!")
    asking.advance((evaluation := actions.start(case_set, agent, None)).pk)
    assert "took too long" in evaluation.results.get(status="error").error
    assert (in_transaction, ShieldHit.objects.get().failed) == ({False}, True)


def test_a_complaint_passes_the_shield_on_its_way_to_a_judge(owner):
    conversation, (_, answer) = talk(owner, "Write to me.", "No.")
    Agent.objects.update(redact=["email"])
    Feedback.objects.create(
        message=answer, conversation=conversation, rating="down", comment="I am hush@example.org"
    )
    [check] = capture.draft(Conversation.objects.get()).case.checks
    assert check["value"].endswith("I am [e-mail address removed]")
