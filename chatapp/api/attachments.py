"""The REST routes for attachments."""

from dataclasses import dataclass
from typing import Annotated

from django.http import HttpResponse, HttpResponseBase
from pydantic import WithJsonSchema

from chatapp.api.responses import success
from chatapp.api.routing import Call, Raw, Routes
from chatapp.core.errors import NotFound
from chatapp.events.records import AttachmentRecord
from chatapp.knowledge import downloads
from chatapp.knowledge.attachments import uploads

route = Routes("Attachments", "Upload a file, then name its `id` among a message's `attachments`.")


@dataclass(frozen=True)
class AttachmentUpload:
    file: bytes
    type: Annotated[str, WithJsonSchema({"type": "string", "enum": list(uploads.TYPES)})] = "file"
    """What the model is told that it is. `attachment_type` is another name for this field."""


@route("POST /attachments", "chat", gives=AttachmentRecord, status=201, form=AttachmentUpload)
def upload_attachment(request: Call) -> HttpResponse:
    """Upload an attachment

    One that is not sent is kept for a day.
    """
    type = request.POST.get("type") or request.POST.get("attachment_type") or "file"
    return success(AttachmentRecord.of(uploads.add(request.auth, request.FILES.getlist("file"), type)), 201)


@route("DELETE /attachments/{attachment_id}", "chat")
def remove_attachment(request: Call, attachment_id: str) -> HttpResponse:
    """Remove an upload

    One that has been sent goes only with its conversation.
    """
    uploads.remove(request.auth, attachment_id)
    return HttpResponse(status=204)


@route("GET /attachments/{attachment_id}/file", "read", "chat", gives=Raw("The file as it was sent."))
def download_attachment(request: Call, attachment_id: str) -> HttpResponseBase:
    """Download an attachment"""
    attachment = uploads.find(request.auth, attachment_id)
    return downloads.response(attachment.file, attachment.name)


@route("GET /attachments/{attachment_id}/picture", "read", "chat", gives=Raw("The picture.", ("image/*",)))
def get_picture(request: Call, attachment_id: str) -> HttpResponseBase:
    """Get an attached picture

    As the model gets it: decoded, scaled and safe to show.
    """
    attachment = uploads.find(request.auth, attachment_id)
    if not attachment.picture:
        raise NotFound("This attachment is not a picture.")
    return downloads.response(attachment.picture, attachment.name, picture_type=attachment.picture_type)
