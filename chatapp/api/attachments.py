"""The REST routes for attachments."""

from django.http import HttpResponse, HttpResponseBase
from ninja import Router

from chatapp.api.responses import success
from chatapp.api.routes import Call
from chatapp.events.records import AttachmentRecord
from chatapp.knowledge import downloads
from chatapp.knowledge.attachments import uploads

router = Router()


@router.post("/attachments")
def upload_attachment(request: Call) -> HttpResponse:
    type = request.POST.get("type") or request.POST.get("attachment_type") or "file"
    return success(AttachmentRecord.of(uploads.add(request.auth, request.FILES.getlist("file"), type)), 201)


@router.delete("/attachments/{attachment_id}")
def remove_attachment(request: Call, attachment_id: str) -> HttpResponse:
    uploads.remove(request.auth, attachment_id)
    return HttpResponse(status=204)


@router.get("/attachments/{attachment_id}/file")
def download_attachment(request: Call, attachment_id: str) -> HttpResponseBase:
    attachment = uploads.find(request.auth, attachment_id)
    return downloads.response(attachment.file, attachment.name)
