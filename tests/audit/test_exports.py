import json

import pytest
from django.core.management import CommandError, call_command

from chatapp.accounts import users
from chatapp.audit import exports
from chatapp.conversations import feedback, transcript_lines
from chatapp.models import AuditEntry, Conversation, Feedback
from tests.admin.conftest import signed_in
from tests.admin.pages import act
from tests.support.audit import told
from tests.support.trees import plant


@pytest.fixture
def rated(owner):
    """A bad answer that was regenerated, beside a conversation with no rating."""
    plant(owner, "Q A")
    key, ids = plant(owner, "Q1 A1", "Q1 A2")
    feedback.give(owner, ids["A1"], "down", ["outdated"], "Too\nold")
    feedback.give(owner, ids["A2"], "up")
    return Conversation.objects.get(pk=key)


def lines(content):
    return [json.loads(line) for line in content.splitlines()]


def test_a_line_has_every_branch_with_its_ratings(staff, rated):
    [line] = lines(act(staff, "export_lines", *Feedback.objects.all()).getvalue())
    assert [line] == lines(act(staff, "export_lines", rated).getvalue())
    assert (line["id"], line["user"]) == (str(rated.pk), "owner")
    question, bad, good = line["messages"]
    assert (question["content"], question["current"], question["feedback"]) == ("Q1", True, None)
    assert (bad["current"], bad["feedback"]["comment"]) == (False, "Too\nold")
    assert (good["current"], good["feedback"]["rating"]) == (True, "up")
    assert [entry[:2] for entry in told("conversation")] == [("manager", "conversation.exported")] * 2


def test_an_analyst_and_another_tenant_get_none(stranger, rated, owner):
    for browser in stranger, signed_in(users.add("counter", owner.tenant, role="analyst")):
        for row in rated, Feedback.objects.first():
            assert b"Q1" not in act(browser, "export_lines", row).getvalue()
    assert told("conversation") == []


def test_a_conversation_is_read_only_when_its_line_is_wanted(owner, monkeypatch):
    monkeypatch.setattr(transcript_lines, "_AT_ONCE", 2)
    first, second, *rest = sorted(plant(owner, "Q A")[0] for _ in range(5))
    stream = transcript_lines.of(Conversation.objects.all())
    assert json.loads(next(stream))["id"] == first
    Conversation.objects.filter(pk=second).delete()
    assert [json.loads(line)["id"] for line in stream] == rest


def test_the_commands_narrow_and_record_their_exports(
    transactional_db, rated, outsider, capsysbinary, monkeypatch
):
    def printed(*arguments):
        call_command(*arguments)
        return lines(capsysbinary.readouterr().out)

    monkeypatch.setattr(exports, "NAMED_ONE_BY_ONE", 2)
    plant(outsider, "Q A")
    assert len(printed("exporttranscripts")) == 3
    counts = {entry.tenant_name: entry.details["count"] for entry in AuditEntry.objects.all()}
    assert counts == {"default": 2, "other": 1}
    assert [line["id"] for line in printed("exporttranscripts", "--rated", "down")] == [str(rated.pk)]
    assert [line["user"] for line in printed("exporttranscripts", "--tenant", "other")] == ["outsider"]
    assert printed("exporttranscripts", "--until", "2020-01-01") == []
    assert [
        entry["action"] for entry in printed("exportaudit", "--tenant", "other", "--since", "2020-01-01")
    ] == [
        "conversations.exported",
        "conversation.exported",
        "audit_record.exported",
    ]
    for bad, cause in [("--tenant", "no tenant named"), ("--since", "not a day"), ("--user", "no user")]:
        with pytest.raises(CommandError, match=cause):
            call_command("exporttranscripts", bad, "nowhere")
