"""What was sent to models.

Each request repeats most of the one before it. So a history is a chain of parts, each named by a digest of
itself and of all that precedes it, and a request adds only the parts that its conversation lacks.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import models
from django.utils import timezone

from chatapp.core import limits
from chatapp.models.conversations import Conversation
from chatapp.models.inserting import insert_all

DIGEST_CHARS = 32
_PROBED = (1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64, 128)
"""How far from a chain's end to look for where the stored part of it ends."""
_SHORT_CHAIN = 3


class SentPart(models.Model):
    """Instructions, a set of tools, or one message of a history."""

    pk = models.CompositePrimaryKey("conversation_id", "digest")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="sent_parts", db_index=False)
    digest = models.CharField(max_length=DIGEST_CHARS)
    previous = models.CharField(max_length=DIGEST_CHARS, blank=True)
    body = models.TextField(help_text="As JSON.")

    def __str__(self) -> str:
        return f"Part {self.digest[:8]}"


Link = tuple[str, str, str]
"""A part's digest, that of the one before it, and its body."""


class SentRequestManager(models.Manager["SentRequest"]):
    def bulk_create(self, objs: Iterable["SentRequest"], *args: Any, **kwargs: Any) -> list["SentRequest"]:
        """With their parts. The journal calls it, and holds their conversations."""
        requests = list(objs)
        parts = [
            SentPart(conversation_id=request.conversation_id, digest=digest, previous=previous, body=body)
            for request in requests
            for digest, previous, body in (*request.loose, *_missing(request))
        ]
        insert_all(parts, ignore_conflicts=True)
        insert_all(requests)
        return requests


class SentRequest(models.Model):
    key = models.UUIDField(primary_key=True, help_text="That of its call in the ledger.")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="sent_requests")
    run_id = models.UUIDField(help_text="A member's own, for a member's call.")
    purpose = models.CharField(max_length=10)
    model_name = models.CharField(max_length=limits.NAME_CHARS)
    sent_at = models.DateTimeField(default=timezone.now)
    instructions = models.CharField(
        max_length=DIGEST_CHARS, help_text="A part's digest, as the next two are."
    )
    tools = models.CharField(max_length=DIGEST_CHARS)
    history = models.CharField(max_length=DIGEST_CHARS, blank=True, help_text="Its last.")
    settings = models.TextField(help_text="As JSON.")

    objects = SentRequestManager()

    loose: Sequence[Link] = ()
    """Until it is stored: its instructions and tools, unless those are known to be."""
    chain: Sequence[Link] = ()
    """Until it is stored: its history, from the first part that is not known to be."""

    def __str__(self) -> str:
        return f"Request {self.key.hex[:8]}"


def _missing(request: SentRequest) -> Sequence[Link]:
    """A part is never stored without those before it, so a few probes find where to begin."""
    chain = request.chain
    if len(chain) <= _SHORT_CHAIN:
        return chain
    places = {chain[-back][0]: len(chain) - back for back in _PROBED if back <= len(chain)}
    stored = SentPart.objects.filter(conversation=request.conversation_id, digest__in=places)
    return chain[
        max((places[digest] for digest in stored.values_list("digest", flat=True)), default=-1) + 1 :
    ]
