"""What staff do to conversations, from the list or from one's own page. A transaction each."""

from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.handlers.asgi import ASGIRequest
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from chatapp import audit
from chatapp.accounts import holds
from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.conversation_filters import called, people, under_way
from chatapp.admin.deletion import NAMES_SHOWN
from chatapp.admin.rights import viewer
from chatapp.audit import exports
from chatapp.conversations import actions as conversations
from chatapp.conversations import export
from chatapp.core import limits
from chatapp.core.errors import ChatError, NotFound
from chatapp.models import Conversation, User
from chatapp.models.transactions import borrow, writing
from chatapp.runs import actions as runs
from chatapp.runs import oversight, reassigning

Rows = QuerySet[Conversation]

MOST_AT_ONCE = 2_000
_MANAGING = ["manage"]
_SELECTION = (ACTION_CHECKBOX_NAME, "select_across", "action", "_return")


class FlagForm(forms.Form):
    verb = "Flag"
    about = "A flag and its note are for staff alone: the owner never sees them. An earlier note is replaced."
    note = forms.CharField(
        max_length=oversight.NOTE_CHARS, required=False, widget=forms.Textarea({"rows": 4, "autofocus": True})
    )


class ReassignForm(forms.Form):
    verb = "Reassign"
    about = (
        "The new owner gets the messages and attachments, and the old one loses them at once. Runs under way "
        "are stopped, and shared links are revoked."
    )
    owner = forms.CharField(
        label="New owner",
        help_text="The name or external ID of a user of the same tenant.",
        max_length=limits.NAME_CHARS,
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}),
    )

    def __init__(self, data: Any, among: QuerySet[User], rows: Rows) -> None:
        super().__init__(data)
        self._among, self._rows = among, rows

    def clean_owner(self) -> User:
        tenants = list(self._rows.order_by().values_list("tenant", flat=True).distinct()[:2])
        if len(tenants) > 1:
            raise forms.ValidationError("These belong to several tenants. Choose those of one at a time.")
        name = self.cleaned_data["owner"]
        named = self._among.filter(called(name), tenant__in=tenants, is_guest=False)
        # A sign-in name goes before an external ID that is spelt the same.
        if (heir := min(named, key=lambda user: bool(user.external_id), default=None)) is None:
            raise forms.ValidationError(f"This tenant has no user called “{name}”.")
        if not heir.is_active:
            raise forms.ValidationError(f"{heir} is disabled.")
        return heir


class ConversationActions(ConsoleAdmin[Conversation]):
    def has_manage_permission(self, request: HttpRequest) -> bool:
        return self.manages(request)

    @admin.action(description="Stop selected conversations", permissions=_MANAGING)
    def stop(self, request: HttpRequest, queryset: Rows) -> None:
        self._each(request, under_way(queryset), "Stopped", runs.stop_all)

    @admin.action(description="Archive selected conversations", permissions=_MANAGING)
    def archive(self, request: HttpRequest, queryset: Rows) -> None:
        self._each(request, queryset.filter(archived=False), "Archived", partial(_shelve, archived=True))

    @admin.action(description="Unarchive selected conversations", permissions=_MANAGING)
    def unarchive(self, request: HttpRequest, queryset: Rows) -> None:
        self._each(request, queryset.filter(archived=True), "Unarchived", partial(_shelve, archived=False))

    @admin.action(description="Lock selected conversations", permissions=_MANAGING)
    def lock(self, request: HttpRequest, queryset: Rows) -> None:
        self._each(
            request, queryset.filter(locked_at=None), "Locked", partial(oversight.set_locked, locked=True)
        )

    @admin.action(description="Unlock selected conversations", permissions=_MANAGING)
    def unlock(self, request: HttpRequest, queryset: Rows) -> None:
        locked = queryset.exclude(locked_at=None)
        self._each(request, locked, "Unlocked", partial(oversight.set_locked, locked=False))

    @admin.action(description="Flag selected conversations, with a note", permissions=_MANAGING)
    def flag(self, request: HttpRequest, queryset: Rows) -> HttpResponse | None:
        notes = list(queryset.values_list("flag_note", flat=True)[:2])
        form = FlagForm(_filled_in(request), initial={"note": notes[0]} if len(notes) == 1 else None)
        if not form.is_valid():
            return self._ask(request, queryset, form)
        self._each(request, queryset, "Flagged", partial(oversight.flag, note=form.cleaned_data["note"]))
        return None

    @admin.action(description="Unflag selected conversations", permissions=_MANAGING)
    def unflag(self, request: HttpRequest, queryset: Rows) -> None:
        self._each(request, queryset.exclude(flagged_at=None), "Unflagged", oversight.unflag)

    @admin.action(description="Reassign selected conversations to another user", permissions=_MANAGING)
    def reassign(self, request: HttpRequest, queryset: Rows) -> HttpResponse | None:
        form = ReassignForm(_filled_in(request), people(request), queryset)
        if not form.is_valid():
            return self._ask(request, queryset, form)
        heir = form.cleaned_data["owner"]
        hand_over = partial(reassigning.reassign, heir=heir)
        self._each(request, queryset.exclude(user=heir), "Reassigned", hand_over, heir)
        return None

    @admin.action(description="Export selected conversations as JSON", permissions=["view"])
    def export(self, request: HttpRequest, queryset: Rows) -> StreamingHttpResponse:
        exports.record(viewer(request), queryset, "json")
        pieces = export.pieces(list(queryset.values_list("pk", flat=True)), holds.reachable())
        name = f"conversations-{timezone.now():%Y%m%d-%H%M%S}.json"
        return StreamingHttpResponse(
            # Django reads the whole of an iterator of the wrong kind before it sends a byte.
            _in_threads(pieces) if isinstance(request, ASGIRequest) else pieces,
            content_type="application/json",
            headers={"Content-Disposition": content_disposition_header(True, name)},
        )

    def _each(
        self,
        request: HttpRequest,
        rows: Rows,
        done: str,
        act: Callable[[UUID], object],
        heir: User | None = None,
    ) -> None:
        """`act` returns whether it changed anything."""
        chosen = list(rows.filter(deleted_at=None)[: MOST_AT_ONCE + 1])
        if len(chosen) > MOST_AT_ONCE:
            messages.error(
                request, f"Nothing was changed. Choose up to {self.counted(MOST_AT_ONCE)} at once."
            )
            return
        changed, refusals = 0, dict[str, int]()
        for conversation in chosen:
            try:
                with writing():
                    if act(conversation.pk):
                        self._record(request, conversation, done, heir)
                        changed += 1
            except NotFound:
                continue
            except ChatError as error:
                refusals[error.message] = refusals.get(error.message, 0) + 1
        for reason, count in refusals.items():
            messages.error(request, f"{self.counted(count)} could not be {done.lower()}. {reason}")
        if changed:
            messages.success(request, f"{done} {self.counted(changed)}.")
        elif not refusals:
            messages.info(request, f"There was nothing to be {done.lower()}.")

    def _record(self, request: HttpRequest, conversation: Conversation, done: str, heir: User | None) -> None:
        self.log_change(request, conversation, f"{done}.")
        if heir:
            owners = {"former_owner": conversation.user, "new_owner": heir}
            audit.record(
                viewer(request), "conversation.owner_changed", conversation, tenant_id=None, **owners
            )

    def _ask(self, request: HttpRequest, rows: Rows, form: FlagForm | ReassignForm) -> HttpResponse:
        total = rows.count()
        context = {
            "title": f"{form.verb} {self.counted(total)}",
            "opts": self.opts,
            "form": form,
            "rows": rows[:NAMES_SHOWN],
            "more": max(total - NAMES_SHOWN, 0),
            "selection": [(name, value) for name in _SELECTION for value in request.POST.getlist(name)],
        }
        shared = self.admin_site.each_context(request)
        return TemplateResponse(request, "admin/chatapp/conversation/action_form.html", shared | context)


def _filled_in(request: HttpRequest) -> Any:
    """None until the action's own form is sent."""
    return request.POST if "post" in request.POST else None


def _shelve(conversation_id: UUID, *, archived: bool) -> bool:
    conversations.update(conversation_id, conversations.Changes(archived=archived))
    return True


async def _in_threads(pieces: Iterator[str]) -> AsyncIterator[str]:
    while piece := await borrow(lambda: next(pieces, "")):
        yield piece
