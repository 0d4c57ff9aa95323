"""Redacting what a request brings, before any of it is stored.

It happens outside the request's transaction, where a slow pattern would hold up every writer.
"""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import TypeVar
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Q

from chatapp.agents import defaults, members, shields
from chatapp.agents import queries as choosing
from chatapp.core.errors import Invalid, NotFound, RateLimited
from chatapp.core.text import clean
from chatapp.engine.events import Place
from chatapp.engine.redaction import Sweep, TooSlow
from chatapp.knowledge.attachments import screening, sending, uploads
from chatapp.models import Agent, Attachment, Conversation, Run, ShieldHit, User
from chatapp.models.prepared import first
from chatapp.models.transactions import writing

T = TypeVar("T")

SLOW_AT_ONCE = 2
"""Fewer than the threads that requests share."""
_WAIT_SECONDS = 0.2
_slow_places = threading.BoundedSemaphore(SLOW_AT_ONCE)


class Screen:
    """For one request. With no shield it changes nothing."""

    def __init__(self, agent: Agent | None) -> None:
        self._agent = agent
        self._rules = shields.rules_of(members.Rosters().reach([agent])) if agent else []
        self._hits = Counter[tuple[str, Place]]()

    @property
    def has_rules(self) -> bool:
        return bool(self._rules)

    @classmethod
    def of(cls, user: User, agent_name: str | None, **conversation: object) -> "Screen":
        """The named agent's or else, given lookups that find a conversation, its agent's."""
        if agent_name:
            return cls(first(defaults.named(user.tenant_id, clean(agent_name))))
        if agent_name is not None or not any(conversation.values()):
            return cls(choosing.find(user, None))  # Not everyone may use the tenant's default.
        try:
            own = Conversation.objects.visible_to(user).filter(**conversation)
        except ValidationError:  # The action will say that there is no such thing.
            return cls(None)
        agents = Agent.objects.filter(tenant=user.tenant_id)
        found = agents.filter(Q(pk__in=own.values("agent")) | Q(name=Agent.DEFAULT))
        return cls(min(found, key=lambda agent: agent.name == Agent.DEFAULT, default=None))

    @classmethod
    def for_call(cls, user: User, call_id: UUID) -> "Screen":
        """That of the run which waits for the call. The conversation's agent may have changed since."""
        calls = Run.objects.filter(messages=call_id, user=user).select_related("agent", "root__agent")
        return cls((run.root or run).agent if (run := calls.first()) else None)

    def swept(self, place: Place, value: T, how: Callable[[Sweep, T], T]) -> T:
        if not (self._rules and value):
            return value
        try:
            value = how(sweep := Sweep(self._rules, quick=True), value)
        except TooSlow:
            with _a_slow_place():
                value, sweep = self._patiently(place, value, how)
        self._hits.update({(rule, place): count for rule, count in sweep.hits.items()})
        return value

    def text(self, place: Place, text: str) -> str:
        return self.swept(place, text, lambda sweep, text: sweep.text(clean(text)))

    def attachments(self, user: User, given: Sequence[sending.Given]) -> list[sending.Given]:
        """An upload keeps its id, and is changed where it lies."""
        if not self._rules:
            return list(given)
        sending.check_count(len(given))
        for each in given:
            if isinstance(each, str):
                with suppress(NotFound):  # Sending will say so.
                    self._upload(uploads.among(Attachment.objects.visible_to(user).unsent(), each))
        return [each if isinstance(each, str) else self._inline(each) for each in given]

    def record(self, conversation: Conversation) -> None:
        """In the transaction that stores the request."""
        if hits := self._hits.items():
            about = {"tenant_id": conversation.tenant_id, "agent_name": str(self._agent)}
            ShieldHit.objects.bulk_create(
                ShieldHit(conversation=conversation, rule=rule, place=place, count=count, **about)
                for (rule, place), count in hits
            )
            self._hits.clear()

    def _patiently(self, place: Place, value: T, how: Callable[[Sweep, T], T]) -> tuple[T, Sweep]:
        try:
            return how(sweep := Sweep(self._rules), value), sweep
        except TooSlow as slow:
            assert self._agent
            about = {"tenant_id": self._agent.tenant_id, "agent_name": self._agent.name}
            with writing():
                ShieldHit.objects.create(rule=slow.rule, place=place, failed=True, **about)
            cause = f"The agent's shield took too long to check the {place}, so nothing was sent."
            raise Invalid(f"{cause} Shorten it, or tell the staff.") from None

    def _inline(self, inline: sending.Inline) -> sending.Inline:
        name = inline.name and self.text("attachment", inline.name)
        return replace(inline, name=name, content=self.text("attachment", inline.content))

    def _upload(self, row: Attachment) -> None:
        with _a_slow_place() if screening.is_large(row) else nullcontext():
            before = screening.text_of(row)
        text = self.text("attachment", before)
        # Without its extension, which says how to read it, and which an address would take with it.
        stem, dot, extension = row.name.rpartition(".") if "." in row.name[1:] else (row.name, "", "")
        name = uploads.checked_name(self.text("attachment", stem) + dot + extension)
        if text != before or name != row.name:
            screening.rewrite(row, name, None if text == before else text)


@contextmanager
def _a_slow_place() -> Iterator[None]:
    if not _slow_places.acquire(timeout=_WAIT_SECONDS):
        raise RateLimited("The server is checking too many long texts. Try again in a moment.")
    try:
        yield
    finally:
        _slow_places.release()
