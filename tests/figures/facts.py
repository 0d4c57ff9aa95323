"""Things that happened, stored as the product stores them but at any time."""

from datetime import timedelta

from django.utils import timezone

from chatapp.figures import report, summing
from chatapp.figures.periods import Period
from chatapp.figures.sums import total
from chatapp.models import Conversation, ModelCall, Run


def ago(days):
    return timezone.now() - timedelta(days)


def call(user, days_ago=0, **fields):
    usual = {"agent_name": "assistant", "model_name": "large", "purpose": "answer", "input_tokens": 10}
    return ModelCall.objects.create(tenant=user.tenant, user=user, started_at=ago(days_ago), **usual | fields)


def answer(user, conversation=None, *, status="completed", attempt=1, **fields):
    conversation = conversation or Conversation.objects.create(tenant=user.tenant, user=user, **fields)
    seq = conversation.runs.count() + 1
    question = conversation.messages.create(seq=seq, role="user", status="complete", content="Private words")
    run = conversation.runs.create(
        seq=seq, question=question, user=user, attempt=attempt, agent_name="assistant", model_name="large"
    )
    Run.objects.filter(pk=run.pk).update(status=status, finished_seq=seq, finished_at=timezone.now())
    return conversation.messages.create(
        seq=seq, run=run, previous=question, role="assistant", status="complete", content="Yes."
    )


def summed(tenant_id=None, period=None):
    assert summing.catch_up(60)
    return total(report.by_day(tenant_id, period or Period.latest(30)).values())


def by(dimension, tenant_id=None, period=None):
    assert summing.catch_up(60)
    return report.by_name(tenant_id, period or Period.latest(30), dimension)
