import re

import pytest
from django.apps import apps

from chatapp.core.errors import Invalid
from chatapp.evaluation import actions, asking, capture, results
from chatapp.models import Case, CaseResult, Conversation, Message
from chatapp.models.evaluation import Remarks
from chatapp.runs import actions as runs
from chatapp.runs import leaving, redaction
from tests.admin.pages import url
from tests.evaluation.making import talk

SECRET = "My locker code is zebra-quartz"


@pytest.fixture
def said(owner, case_set):
    """A conversation's messages. Its second question is a case, which an evaluation has asked and judged."""
    conversation, rows = talk(owner, SECRET, "Noted.", "What is it?", "I forget.", "Never mind.", "Fine.")
    case = capture.draft(conversation, rows[3].id).case
    case.case_set, case.name, case.checks = case_set, "locker", [{"kind": "judge", "value": "It recalls it."}]
    case.save()
    asking.advance(actions.start(case_set, None, None).pk)
    Remarks.objects.create(conversation=CaseResult.objects.get().conversation, reasons=[SECRET])
    return rows


def holders():
    tables = apps.get_app_config("chatapp").get_models()
    return {table for table in tables if "zebra" in str(list(table._base_manager.values()))}


def redact(message):
    redaction.redact([message.id], Conversation.with_deleted.all(), lambda done: None)


def test_redacting_a_message_takes_the_cases_that_copied_it(said):
    redact(said[4])
    assert holders() == {Message, Case, Remarks}
    redact(said[0])
    assert (holders(), Conversation.objects.count(), CaseResult.objects.count()) == (set(), 1, 0)


def test_a_form_that_was_opened_before_a_redaction_does_not_bring_the_text_back(said, staff):
    address = f"{url(Case, 'add')}?conversation={said[0].conversation_id}"
    hidden = dict(re.findall(r'name="(message|copied)" value="(.*?)"', staff.get(address).text))
    redact(said[0])
    typed = {"new_set": "mine", "question": "?", "checks_kind": "valid_json"}
    typed |= {"history_kind": "user", "history_text": SECRET}
    assert "changed meanwhile" in staff.post(address, hidden | typed, follow=True).text
    assert holders() == set()


def test_a_case_outlives_its_conversation_but_not_its_user(said, owner):
    runs.delete_conversation(said[0].conversation_id)
    assert Case in holders()
    leaving.delete_users([owner.pk])
    assert (holders(), Conversation.with_deleted.count()) == (set(), 0)


def test_a_result_keeps_no_text_once_its_conversation_is_gone(said):
    runs.delete_conversation(CaseResult.objects.get().conversation_id)
    (shown,) = results.shown(list(CaseResult.objects.all()))
    assert (shown.answer, shown.checks[0][1]) == (None, "")


def test_no_case_is_made_of_a_cases_own_conversation(said):
    with pytest.raises(Invalid, match="Edit that case"):
        capture.draft(CaseResult.objects.get().conversation)
