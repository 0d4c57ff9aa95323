"""Whole addresses of our pages, for use elsewhere."""

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse


def public(name: str, *args: str) -> str:
    """For mail. The `Host` of a request is its sender's choice, and must not lead a link astray."""
    return f"{settings.PUBLIC_URL}{reverse(name, args=args)}"


def shown_to(request: HttpRequest, name: str, *args: str) -> str:
    """For the very browser that asked."""
    return request.build_absolute_uri(public(name, *args))
