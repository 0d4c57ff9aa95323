"""Every time on a page is in its visitor's time zone."""

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from chatapp.web.middleware import View


def in_the_users_zone(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        # The API takes no cookie for a user, and states its times in UTC.
        if request.path_info.startswith("/api/") or not request.user.is_authenticated:
            return get_response(request)
        with timezone.override(request.user.time_zone):
            return get_response(request)

    return middleware
