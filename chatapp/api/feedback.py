"""Rating answers."""

from typing import Annotated

from django.http import HttpResponse
from pydantic import Field

from chatapp.api.responses import success
from chatapp.api.routing import Call, Routes
from chatapp.conversations import feedback
from chatapp.core.errors import NotFound
from chatapp.events.records import FeedbackRecord
from chatapp.models import Feedback
from chatapp.sockets.requests import Request

route = Routes("Feedback", "An assistant's message can be rated once it has ended.")
_CATEGORIES = f"What is wrong, with `down`: any of `{'`, `'.join(Feedback.Category.values)}`."


class Opinion(Request):
    rating: Annotated[str, Field(json_schema_extra={"enum": [*Feedback.Rating.values]})]
    categories: Annotated[list[str], Field(description=_CATEGORIES)] = []
    comment: str = ""


@route("GET /messages/{message_id}/feedback", "read", "chat", gives=FeedbackRecord)
def get_feedback(request: Call, message_id: str) -> HttpResponse:
    """Get an answer's rating"""
    if (given := feedback.find(request.auth, message_id)) is None:
        raise NotFound("This answer has not been rated.")
    return success(given)


@route("PUT /messages/{message_id}/feedback", "chat", gives=FeedbackRecord)
def put_feedback(request: Call, message_id: str, body: Opinion) -> HttpResponse:
    """Rate an answer

    It replaces all that was said of this answer before.
    """
    return success(feedback.give(request.auth, message_id, body.rating, body.categories, body.comment))


@route("DELETE /messages/{message_id}/feedback", "chat")
def delete_feedback(request: Call, message_id: str) -> HttpResponse:
    """Take a rating back"""
    feedback.remove(request.auth, message_id)
    return HttpResponse(status=204)
