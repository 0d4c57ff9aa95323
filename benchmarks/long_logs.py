"""Run as a program: for each number, stores a conversation with that many events, and prints its id."""

import os
import sys
from itertools import islice
from uuid import uuid4

import django

from benchmarks.answers import Answer
from benchmarks.installation import USER, Installation

_AT_ONCE = 5_000


def write(installation: Installation, lengths: list[int]) -> list[str]:
    return installation.run_module("benchmarks.long_logs", *map(str, lengths)).split()


def _write(length: int) -> str:
    from chatapp.events import statements
    from chatapp.events.types import Chunk, Entry
    from chatapp.models import Conversation, User

    user, run_id, message_id = User.objects.get(username=USER), uuid4(), uuid4()
    conversation = Conversation.objects.create(user=user, tenant_id=user.tenant_id, seq=length)
    chunks = (
        Chunk(type="message_chunk", run_id=run_id, message_id=message_id, content=token, phase="pre")
        for token in (Answer(length=length).tokens() if length else ())
    )
    entries = (Entry.of(conversation.id, seq, chunk) for seq, chunk in enumerate(chunks, 1))
    while some := list(islice(entries, _AT_ONCE)):
        statements.insert(some)
    return str(conversation.id)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "chatapp.settings"
    django.setup()
    from chatapp.models.transactions import writing

    with writing():
        print(*(_write(int(length)) for length in sys.argv[1:]))
