"""`/ws/console/`: staff follow a transcript. It takes no owner's request, and marks nothing read."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.template.loader import render_to_string

from chatapp.accounts.grants import Scope
from chatapp.conversations import snapshots, tickets
from chatapp.core.errors import Invalid, Unauthorized
from chatapp.events import types
from chatapp.models import Conversation, User
from chatapp.models.transactions import borrow
from chatapp.rendering import turns
from chatapp.sockets import replies
from chatapp.web.live import LivePage
from chatapp.web.socket import PageSocket

_WITH_CONTROLS = ("status", "queue")
"""The partials of which the console has its own."""


class WatchedPage(LivePage):
    _is_owners = False

    def is_outdated_by(self, entries: Sequence[types.Entry]) -> bool:
        is_rated = any(isinstance(entry.event, types.FeedbackChanged) for entry in entries)
        return is_rated or super().is_outdated_by(entries)

    def _settled_turns(self, cursor: int) -> int:
        """None: a rating, which staff see with its comment, may have changed in any of them."""
        return 0

    def _render(self, partial: str, **context: object) -> str:
        if partial == "title":
            return ""
        shared = {"conversation_id": self._snapshot.id, "ratings": self._snapshot.feedback, "read_only": True}
        folder = "admin/chatapp/conversation" if partial in _WITH_CONTROLS else "chat"
        return render_to_string(f"{folder}/{partial}.html", shared | context).strip()


class WatchSocket(PageSocket):
    _watched: UUID | None = None

    def authenticate(self, *any_of: Scope) -> User:
        staff = super().authenticate()
        if not staff.has_role(User.Role.ADMINISTRATOR, User.Role.SUPPORT):
            raise Unauthorized("You may not read conversations.")
        if self._watched and not Conversation.objects.overseen_by(staff).filter(pk=self._watched).exists():
            raise Unauthorized("You may no longer read this conversation.")
        return staff

    async def serve(self, frame: dict[str, Any]) -> replies.Ok:
        match frame:
            case {"type": "watch", "ticket": str(ticket), "after": int(after)} if self._watched is None:
                self.user = await borrow(self.authenticate)
                self._watched = tickets.redeem(self.user, ticket)
                self._subscribe(self._watched, after)
            case {"type": "ping"}:
                await borrow(self.authenticate)
            case _:
                raise Invalid("This socket only follows one conversation.")
        return replies.Ok()

    async def _warning(self, page: LivePage) -> str:
        return ""

    def _open(self, conversation_id: UUID, cursor: int) -> tuple[LivePage, int, str]:
        overseen = Conversation.objects.overseen_by(self.user)
        snapshot = snapshots.take(conversation_id, turns=turns.TURNS_AT_ONCE, among=overseen)
        page = WatchedPage(snapshot, is_staff=False)
        return page, snapshot.seq, page.catch_up(cursor)
