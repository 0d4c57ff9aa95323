"""A page is in its visitor's language, and every time on it in their time zone."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from django.http import HttpRequest, HttpResponse
from django.utils import timezone, translation
from django.utils.cache import patch_vary_headers

from chatapp.models import transactions
from chatapp.web.middleware import View

P = ParamSpec("P")
T = TypeVar("T")


def in_the_visitors_locale(get_response: View) -> View:
    """Django's LocaleMiddleware would reach the API too, and leave its language active in the thread."""

    def middleware(request: HttpRequest) -> HttpResponse:
        # The API takes no cookie for a user, answers in English, and states its times in UTC.
        if request.path_info.startswith("/api/"):
            return get_response(request)
        zone = request.user.time_zone if request.user.is_authenticated else None
        with translation.override(translation.get_language_from_request(request)), timezone.override(zone):
            response = get_response(request)
        patch_vary_headers(response, ["Accept-Language"])
        return response

    return middleware


def language_of(accepted: str, cookies: dict[str, str]) -> str:
    """For a socket: the language that a request with this `Accept-Language` would get."""
    request = HttpRequest()
    request.META["HTTP_ACCEPT_LANGUAGE"], request.COOKIES = accepted, cookies
    return translation.get_language_from_request(request)


async def borrow(draw: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Draw in a thread, in the caller's language and time zone."""
    language, zone = translation.get_language(), timezone.get_current_timezone()

    def in_locale() -> T:
        with translation.override(language), timezone.override(zone):
            return draw(*args, **kwargs)

    return await transactions.borrow(in_locale)
