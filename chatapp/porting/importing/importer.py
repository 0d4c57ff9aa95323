"""Importing a file. Each conversation is one transaction, so an import can end anywhere and go on later."""

import logging
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import islice
from uuid import UUID

from django.db import DataError, IntegrityError
from django.utils.translation import gettext as _
from pydantic import ValidationError

from chatapp.core import validation
from chatapp.core.errors import ChatError, Invalid
from chatapp.knowledge.ingest.pacing import paced
from chatapp.models import Conversation, Origin, User
from chatapp.porting import writer
from chatapp.porting.importing import formats
from chatapp.porting.importing.items import Item
from chatapp.porting.importing.parcel import Parcel
from chatapp.porting.importing.supply import supply
from chatapp.porting.record import Record
from chatapp.porting.report import Loss, Report

logger = logging.getLogger(__name__)


class Importer:
    def __init__(
        self,
        user: User,
        parcel: Parcel,
        note: Callable[[Report, bool], None] = lambda report, stored: None,
        report: Report | None = None,
    ) -> None:
        """`note` is called after each conversation: if anything is stored, with True, in its transaction.

        With the `report` of an earlier attempt, it goes on where that one ended.
        """
        self.report = report or Report()
        self._user, self._parcel, self._note = user, parcel, note

    def run(self) -> None:
        """Raises if the file itself is at fault. `report` then tells of what came before the fault."""
        for item in islice(self._parcel.conversations(), self.report.seen, None):
            if reason := self._failure_of(item):
                untitled = _("Conversation %(number)s") % {"number": self.report.seen + 1}
                self.report.fail(formats.title_of(item.value) or untitled, reason)
            self._note(self.report, False)

    def _failure_of(self, item: Item) -> str | None:
        try:
            self._take(item)
        except ValidationError as error:
            return validation.describe(error)
        except ChatError as error:
            return error.message
        except (IntegrityError, DataError) as error:
            logger.warning("A conversation could not be imported: %s", error)
            return _("The database refused it. If another import is running, try again after that.")
        return None

    def _take(self, item: Item) -> None:
        if item.fault or not (format := formats.of(item.value)):
            raise Invalid(item.fault or _("It is not a conversation of a known kind."))
        if format.product not in self.report.products:
            self.report.products.append(format.product)
        losses: Counter[Loss] = Counter()
        if (record := format.read(item.value, losses)) is None:
            self.report.empty += 1
            self.report.lose(losses)
        else:
            self._store(record, losses)

    def _store(self, record: Record, losses: Counter[Loss]) -> None:
        known = self._known(record.id)
        with writer.drafted(self._user, record, partial(supply, self._parcel, record), known) as draft:
            if known and not draft.rows.messages:
                self.report.unchanged += 1
                return
            after = self.report.model_copy()
            after.added, after.updated = after.added + (not known), after.updated + bool(known)
            after.messages += sum(row.role != "tool" for row in draft.rows.messages)
            with paced():
                draft.commit()
                after.lose(losses + draft.losses)
                self._remember(draft.conversation, record, new=not known)
                self._note(after, True)
        self.report = after

    def _known(self, key: UUID) -> Conversation | None:
        origin = Origin.objects.filter(user=self._user, key=key).values_list("pk", flat=True)
        return Conversation.objects.visible_to(self._user).filter(pk__in=[key, *origin]).first()

    def _remember(self, conversation: Conversation, record: Record, *, new: bool) -> None:
        keys = {key.hex for key in record.inner_ids()}
        if new:  # One that the user has deleted may still hold the key.
            visible = Conversation.objects.visible_to(self._user).filter(origin__key=record.id)
            if (
                old := Origin.objects.filter(user=self._user, key=record.id)
            ).exists() and not visible.exists():
                old.delete()
        elif origin := Origin.objects.filter(pk=conversation.id).first():
            origin.inner_keys = " ".join(keys.union(origin.inner_keys.split()))
            origin.save(update_fields=["inner_keys"])
            return
        Origin.objects.create(
            conversation=conversation, user=self._user, key=record.id, inner_keys=" ".join(keys)
        )
