"""What a conversation has made from its messages: sources, summaries, its title, links and the like."""

import json
from uuid import UUID

from django.contrib.admin.models import LogEntry
from django.db.models import Model, Q, QuerySet

from chatapp.audit import subjects
from chatapp.core import jsontext
from chatapp.events.records import MessageRecord
from chatapp.models import Conversation, Document, Message, Share
from chatapp.models.conversations import REDACTED
from chatapp.runs.redaction.messages import Removal
from chatapp.runs.redaction.scrubbing import Scrub

_OF_A_MESSAGE = {"content": REDACTED, "thinking": "", "images": [], "citations": [], "attachments": []}


def drop_sources(removal: Removal, scrub: Scrub) -> list[UUID]:
    """Those that an erased question drew, that an erased call returned, or that are of an attachment."""
    conversation = removal.conversation
    erased, paths = removal.erased_ids, {each.path for each in removal.attachments}
    results = [row.content for row in removal.erased if row.role == Message.Role.TOOL]
    gone = [
        source.pk
        for source in conversation.sources.iterator()
        if source.question_id in erased
        or source.path in paths
        or scrub(source.text) != source.text
        or any(source.text.strip() in result for result in results)
    ]
    conversation.sources.filter(pk__in=gone).delete()
    return gone


def drop_attachments(removal: Removal) -> list[UUID]:
    """Returns the documents that the large ones had become, whose chunks are still to be cleared away."""
    conversation = removal.conversation
    rows = conversation.attachments.filter(pk__in=[each.id for each in removal.attachments])
    paths = rows.exclude(path="").values("path")
    documents = Document.objects.filter(collection__conversation=conversation, path__in=paths)
    ids = list(documents.values_list("pk", flat=True))
    Document.objects.filter(pk__in=ids).delete()
    rows.delete()
    return ids


def clear(removal: Removal, scrub: Scrub) -> None:
    """Once the messages have been changed."""
    conversation, erased = removal.conversation, removal.erased_ids
    # A summary retells in its own words. The next run writes another, if it needs one.
    summarised = conversation.sessions.filter(
        summary_after__seq__gte=min(removal.changed.values(), default=conversation.seq + 1)
    )
    summarised.update(summary="", summary_after=None, left_out_after=None)
    conversation.approvals.filter(call__in=erased).update(reason="")
    # A vendor's refusal may quote any part of what it was sent.
    conversation.runs.filter(question__in=erased).exclude(error_message="").update(error_message=REDACTED)
    conversation.runs.exclude(history_digest="").update(history_digest="")
    own = Conversation.with_deleted.filter(pk=conversation.pk)
    _scrub(scrub, own, "instructions", "flag_note")
    _scrub(scrub, conversation.sessions.all(), "summary")
    _scrub(scrub, conversation.approvals.all(), "reason")
    _scrub(scrub, conversation.runs.all(), "error_message", "instructions")
    _scrub(scrub, conversation.feedback.all(), "comment")

    titled_by_it = _made_the_title(conversation, removal)
    if titled_by_it or scrub.is_source_of(conversation.title):
        # No longer provisional, so that a title which a model is just writing is dropped too.
        own.update(title=REDACTED, title_is_provisional=False, title_due=False)
    for share in conversation.shares.iterator(1):
        _rewrite(share, removal, scrub, titled_by_it)
    gaps = conversation.gaps.values_list("pk", "question")
    conversation.gaps.filter(pk__in=[key for key, asked in gaps if scrub.is_source_of(asked)]).delete()
    # Django's older entries name a conversation by its title.
    logged = LogEntry.objects.filter(content_type__model="conversation", object_id=str(conversation.pk))
    logged.update(object_repr=subjects.name(conversation))


def _scrub(scrub: Scrub, rows: QuerySet[Model], *fields: str) -> None:
    for name in fields:
        for key, text in list(rows.filter(**{f"{name}__gt": ""}).values_list("pk", name)):
            if (scrubbed := scrub(text)) != text:
                rows.filter(pk=key).update(**{name: scrubbed})


def _made_the_title(conversation: Conversation, removal: Removal) -> bool:
    """A model writes it from the first question that was answered. A user's own cannot be told from that."""
    first = conversation.runs.filter(parent=None, status="completed").order_by("seq").first()
    made_from = Q(previous=None, parent_message=None, status="complete")
    if first:
        made_from |= Q(pk=first.question_id) | Q(run=first, role=Message.Role.ASSISTANT)
    return conversation.messages.filter(made_from, pk__in=removal.erased_ids).exists()


def _rewrite(share: Share, removal: Removal, scrub: Scrub, titled_by_it: bool) -> None:
    """The link stays, and shows what the conversation now does."""
    shared, erased = json.loads(share.record), {str(key) for key in removal.erased_ids}
    gone = {str(each.id) for each in removal.attachments}
    for message in shared["messages"]:
        message["attachments"] = [each for each in message["attachments"] if each["id"] not in gone]
        for name in "content", "thinking", "tool_arguments", "output":
            message[name] = scrub(message[name])
        if message["id"] in erased:
            now = MessageRecord.of(Message.objects.get(pk=message["id"]))
            message |= _OF_A_MESSAGE | {"tool_arguments": now.tool_arguments, "output": now.output}
    if titled_by_it or scrub.is_source_of(share.title):
        shared["title"] = share.title = REDACTED
    shared["instructions"] = scrub(shared["instructions"])
    share.record = jsontext.dump(shared)
    share.chars = len(share.record)
    share.save(update_fields=["title", "record", "chars"])
