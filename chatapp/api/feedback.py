"""Rating answers."""

from django.http import HttpResponse
from ninja import Router

from chatapp.api.responses import success
from chatapp.api.routes import Call
from chatapp.conversations import feedback
from chatapp.core.errors import NotFound
from chatapp.sockets.requests import Request

router = Router()


class Opinion(Request):
    rating: str
    categories: list[str] = []
    comment: str = ""


@router.get("/messages/{message_id}/feedback")
def get_feedback(request: Call, message_id: str) -> HttpResponse:
    if (given := feedback.find(request.auth, message_id)) is None:
        raise NotFound("This answer has not been rated.")
    return success(given)


@router.put("/messages/{message_id}/feedback")
def put_feedback(request: Call, message_id: str, body: Opinion) -> HttpResponse:
    return success(feedback.give(request.auth, message_id, body.rating, body.categories, body.comment))


@router.delete("/messages/{message_id}/feedback")
def delete_feedback(request: Call, message_id: str) -> HttpResponse:
    feedback.remove(request.auth, message_id)
    return HttpResponse(status=204)
