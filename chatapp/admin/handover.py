"""The one page on which a secret link is shown."""

from datetime import datetime
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse


def page(
    model_admin: admin.ModelAdmin[Any],
    request: HttpRequest,
    *,
    title: str,
    explanation: str,
    link: str,
    expires: datetime,
    done: str,
) -> HttpResponse:
    context = model_admin.admin_site.each_context(request) | {"opts": model_admin.opts, "title": title}
    context |= {"explanation": explanation, "link": link, "expires": expires, "done": done}
    return TemplateResponse(request, "admin/chatapp/handover.html", context)
