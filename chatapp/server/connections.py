"""Django's share of the PostgreSQL pool, so that the journal never waits for a connection."""

import threading

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse

from chatapp.api import responses
from chatapp.core.errors import Unavailable
from chatapp.models.transactions import request_place
from chatapp.web.middleware import View

# What the pool has left when each of `borrow`'s threads, and the journal's, holds a connection.
REQUESTS_AT_ONCE = 3
# A cluster's server has no journal, and nothing on `borrow`'s threads that a short wait would harm.
REQUESTS_AT_ONCE_IN_A_CLUSTER = 6
WAIT_SECONDS = 30.0
_BUSY = Unavailable("The server is busy. Try again in a moment.")


def share_of_the_pool(get_response: View) -> View:
    """Synchronous, and outside all that queries: a connection belongs to the thread that took it."""
    if connection.vendor != "postgresql":
        return get_response
    places = threading.BoundedSemaphore(
        REQUESTS_AT_ONCE_IN_A_CLUSTER if settings.REDIS_URL else REQUESTS_AT_ONCE
    )

    def middleware(request: HttpRequest) -> HttpResponse:
        if not places.acquire(timeout=WAIT_SECONDS):
            if request.path_info.startswith("/api/"):
                return responses.failure(_BUSY)
            return HttpResponse(_BUSY.message, content_type="text/plain", status=_BUSY.http_status)
        held = request_place.set(places)
        try:
            return get_response(request)
        finally:
            request_place.reset(held)
            try:
                # Django would keep it until the client has read the body, however slowly.
                if not connection.in_atomic_block:
                    connection.close()
            finally:
                places.release()

    return middleware
