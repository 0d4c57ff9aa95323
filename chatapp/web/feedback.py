"""The thumbs under an answer, and the dialog that asks for more."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST
from django_htmx.http import reswap

from chatapp.conversations import feedback
from chatapp.core.errors import NotFound
from chatapp.events.records import FeedbackRecord
from chatapp.models import Feedback
from chatapp.rendering import swaps
from chatapp.web.access import Visit, signed_in


def pressed(message_id: UUID, given: FeedbackRecord | None) -> str:
    """The thumbs are changed in place, so that one keeps the focus or gets it back from the dialog."""
    chosen = given.rating if given else None
    return "".join(
        swaps.set_attributes(f"{rating}-{message_id}", {"aria-pressed": str(rating == chosen).lower()})
        for rating in Feedback.Rating.values
    )


@require_POST
@signed_in
def thumb(request: Visit, message_id: UUID) -> HttpResponse:
    """Pressing it again takes the rating back. One down is stored at once, and then asks why."""
    rating, before = request.POST.get("rating", ""), feedback.find(request.user, message_id)
    if before and before.rating == rating:
        feedback.remove(request.user, message_id)
        return _done(message_id, None)
    given = feedback.give(request.user, message_id, rating)
    if given.rating == Feedback.Rating.UP:
        return _done(message_id, given)
    response = _dialog(request, given)
    response.write(pressed(message_id, given))
    return response


@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
def details(request: Visit, message_id: UUID) -> HttpResponse:
    if request.method == "POST":
        form = request.POST
        said = form.get("rating", ""), form.getlist("categories"), form.get("comment", "")
        return _done(message_id, feedback.give(request.user, message_id, *said))
    if (given := feedback.find(request.user, message_id)) is None:
        raise NotFound(_("This answer has not been rated."))
    return _dialog(request, given)


def _dialog(request: Visit, given: FeedbackRecord) -> HttpResponse:
    context = {"given": given, "categories": Feedback.Category.choices, "most": feedback.COMMENT_CHARS}
    return render(request, "chat/feedback_dialog.html", context)


def _done(message_id: UUID, given: FeedbackRecord | None) -> HttpResponse:
    """Not aimed at the dialog, which any swap would open."""
    return reswap(HttpResponse(pressed(message_id, given), headers={"HX-Retarget": "#chat"}), "none")


urlpatterns = [
    path("m/<uuid:message_id>/thumb/", thumb, name="thumb"),
    path("m/<uuid:message_id>/feedback/", details, name="feedback"),
]
