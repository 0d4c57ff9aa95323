"""Run as a program: stores a conversation of each length, and prints its id and queries."""

import os
import sys
from uuid import uuid4

import django

from benchmarks.answers import Answer
from benchmarks.installation import USER

_ANSWER = Answer(length=120).text()


def _write(length: int) -> str:
    from django.utils import timezone

    from chatapp.models import Conversation, Message, Run, User
    from chatapp.models.transactions import writing

    user, now = User.objects.get(username=USER), timezone.now()
    conversation = Conversation(user=user, tenant_id=user.tenant_id, title=f"{length} messages")
    runs, messages, previous = [], [], None
    for seq in range(1, length, 2):
        run = Run(conversation=conversation, user=user, seq=seq, question_id=uuid4(), status="completed")
        run.model_name, run.started_at, run.finished_at, run.finished_seq = "model", now, now, seq + 1
        shared = {"conversation": conversation, "run": run, "status": "complete"}
        question = Message(
            id=run.question_id, seq=seq, previous=previous, role="user", content="And?", **shared
        )
        previous = Message(
            seq=seq + 1, previous=question, role="assistant", phase="complete", content=_ANSWER, **shared
        )
        runs.append(run)
        messages += [question, previous]
    conversation.head_id = messages[-1].id
    conversation.seq = conversation.pruned_seq = length
    with writing():
        conversation.save()
        Run.objects.bulk_create(runs)
        Message.objects.bulk_create(messages)
    return str(conversation.id)


def _queries(conversation_id: str) -> int:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from chatapp.models import User

    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get(username=USER))
    for _ in range(2):  # The first visit may register the model.
        with CaptureQueriesContext(connection) as queries:
            if (status := client.get(f"/c/{conversation_id}/").status_code) != 200:
                sys.exit(f"The page answered with {status}.")
    return len(queries)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "chatapp.settings"
    django.setup()
    for written in [_write(int(length)) for length in sys.argv[1:]]:
        print(written, _queries(written))
