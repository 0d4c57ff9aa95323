"""The action that downloads transcripts with their ratings, from the lists of conversations and ratings."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone

from chatapp.admin.rights import viewer
from chatapp.audit import exports
from chatapp.conversations import transcript_lines
from chatapp.models import Conversation
from chatapp.porting import downloads
from chatapp.porting.exports import Export


class TranscriptExport:
    @admin.action(description="Export transcripts with ratings as JSON Lines", permissions=["view"])
    def export_lines(self, request: HttpRequest, queryset: QuerySet[Any]) -> StreamingHttpResponse:
        rows = queryset
        if queryset.model is not Conversation:
            rows = Conversation.with_deleted.filter(pk__in=queryset.order_by().values("conversation"))
        exports.record(viewer(request), rows, "jsonl")
        name = f"transcripts-{timezone.now():%Y%m%d-%H%M%S}.jsonl"
        return downloads.response(Export(name, transcript_lines.CONTENT_TYPE, transcript_lines.of(rows)))
