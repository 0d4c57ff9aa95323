"""Removing what test cases have copied of users' text. It is in this layer since runs must stop first."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from uuid import UUID

from django.db.models import Q, QuerySet
from django.dispatch import receiver

from chatapp.core.errors import NotFound
from chatapp.models import Case, CaseResult, Conversation
from chatapp.models.conversations import redacted
from chatapp.models.evaluation import Remarks
from chatapp.models.transactions import writing
from chatapp.runs import actions


@receiver(redacted)
def _forget_messages(conversation: Conversation, message_ids: Iterable[UUID], **more: object) -> None:
    """The cases that copied one go whole, since a case's name and checks may quote it too."""
    Remarks.objects.filter(conversation=conversation).delete()
    gone = set(map(str, message_ids))
    made = Case.objects.filter(source_id=conversation.id).values_list("pk", "source_messages")
    delete_cases(Case.objects.filter(pk__in=[pk for pk, ids in made if not gone.isdisjoint(ids)]))


def forget_users(user_ids: Sequence[int]) -> int:
    """For an erasure, while their conversations still exist. Deletes the cases made from those."""
    return delete_cases(cases_of(user_ids))


def cases_of(user_ids: Sequence[int]) -> QuerySet[Case]:
    owned = Conversation.with_deleted.filter(user__in=user_ids).values("pk")
    return Case.objects.filter(Q(source_user__in=user_ids) | Q(source_id__in=owned))


def delete_cases(cases: QuerySet[Case]) -> int:
    """With their results, and the conversations in which they were asked."""
    keys = list(cases.values_list("pk", flat=True))
    for key in keys:
        delete_results(CaseResult.objects.filter(case=key))
        with writing():
            Case.objects.filter(pk=key).delete()
    return len(keys)


def delete_results(results: QuerySet[CaseResult]) -> None:
    """In short transactions, so that other people's answers go on meanwhile."""
    with writing():  # First, so that none of them begins a conversation that would be missed.
        results.filter(status=CaseResult.Status.PENDING).delete()
    for key, conversation_id in list(results.values_list("pk", "conversation")):
        with writing():
            CaseResult.objects.filter(pk=key).delete()
            if conversation_id:
                with suppress(NotFound):
                    actions.delete_conversation(conversation_id)
