"""The page's uploads and downloads."""

from uuid import UUID

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chatapp import audit
from chatapp.core.errors import NotFound
from chatapp.events.records import AttachmentRecord
from chatapp.knowledge import downloads
from chatapp.knowledge.attachments import uploads
from chatapp.web.access import Visit, signed_in


@require_POST
@signed_in
def upload(request: Visit) -> HttpResponse:
    added = uploads.add(request.user, request.FILES.getlist("file"))
    return JsonResponse(vars(AttachmentRecord.of(added)), status=201)


@require_http_methods(["GET", "HEAD", "DELETE"])
@signed_in
def attachment(request: Visit, attachment_id: UUID) -> HttpResponseBase:
    if request.method == "DELETE":
        uploads.remove(request.user, attachment_id)
        return HttpResponse(status=204)
    found = uploads.find(request.user, attachment_id, as_staff=True)
    if found.user_id != request.user.pk:
        audit.record(request.user, "attachment.read", found.conversation, attachment_id=found.pk)
    return downloads.response(found.file, found.name)


@require_safe
@signed_in
def picture(request: Visit, attachment_id: UUID) -> HttpResponseBase:
    found = uploads.find(request.user, attachment_id, as_staff=True)
    if not found.picture:
        raise NotFound("This attachment is not a picture.")
    return downloads.response(found.picture, found.name, picture_type=found.picture_type)
