"""What describes the API. None of it needs a token."""

from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt

from chatapp.api import frames, responses
from chatapp.api.openapi.document import document
from chatapp.api.openapi.page import Reference

View = Callable[[HttpRequest], HttpResponse]


def _only_read(view: View) -> View:
    @csrf_exempt
    def answer(request: HttpRequest) -> HttpResponse:
        return view(request) if request.method in ("GET", "HEAD") else responses.wrong_method("GET")

    return answer


@cache
def _reference() -> Reference:
    return Reference(document())


def _page(request: HttpRequest) -> HttpResponse:
    origin = settings.PUBLIC_URL or request.build_absolute_uri("/").removesuffix("/")
    return render(request, "reference/page.html", {"reference": _reference(), "origin": origin})


urlpatterns = [
    re_path("^docs/?$", _only_read(_page), name="api_reference"),
    path("openapi.json", _only_read(lambda _: responses.success(document())), name="openapi"),
    path(
        "frames.schema.json", _only_read(lambda _: responses.success(frames.schema())), name="frames_schema"
    ),
]
