"""The Share dialog, one's list of links, and the page that a link opens."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chatapp.core.errors import Forbidden, Invalid, NotFound, RateLimited, TooLarge, Unauthorized
from chatapp.models import Share, User
from chatapp.porting import shares, shares_reading
from chatapp.porting.shares_cut import Included
from chatapp.rendering import shared
from chatapp.web.access import Visit, problem, signed_in

View = Callable[..., HttpResponseBase]


def unlisted(view: View) -> View:
    """The address is the secret: no index, cache or other site may learn it."""

    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        response = view(request, **kwargs)
        response["X-Robots-Tag"] = "noindex, nofollow, noarchive"
        response["Referrer-Policy"] = "no-referrer"
        add_never_cache_headers(response)
        return response

    return guarded


@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
def dialog(request: Visit, conversation_id: UUID) -> HttpResponse:
    """A refusal is shown in it, because a toast would lie behind."""
    user, form = request.user, request.POST
    audience, ticked = form.get("audience", Share.Audience.TENANT), form.getlist("include")
    context: dict[str, Any] = {"audience": audience, "ticked": ticked, "origin": _origin(request)}
    try:
        if "revoke" in form:
            shares.revoke(user, form["revoke"])
            context["revoked"] = True
        elif request.method == "POST":
            included = Included(**{name: name in ticked for name in Included.__dataclass_fields__})
            context["made"] = shares.create(user, conversation_id, audience, included)
    except (Forbidden, Invalid, NotFound, TooLarge) as error:
        context["refusal"] = error.message
    context["links"] = shares.of_conversation(user, conversation_id)
    return render(request, "sharing/dialog.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
def own_links(request: Visit) -> HttpResponse:
    if request.method == "POST":
        shares.revoke(request.user, request.POST.get("revoke", ""))
        messages.success(request, _("The link is revoked."))
        return redirect(request.get_full_path())
    page = shares.of_user(request.user, request.GET.get("cursor"))
    return render(request, "sharing/links.html", {"page": page, "origin": _origin(request)})


@unlisted
@require_safe
def page(request: HttpRequest, key: str) -> HttpResponse:
    try:
        opened = shares_reading.open_for(request.user if isinstance(request.user, User) else None, key)
    except Unauthorized:
        return redirect_to_login(request.get_full_path())
    except (NotFound, RateLimited) as error:
        return problem(request, error.message, error.http_status)
    pages = shared.pages(opened.record)
    numbers = {str(number): number for number in range(1, len(pages) + 1)}
    if (number := numbers.get(request.GET.get("page", "1"))) is None:
        return problem(request, _("This conversation has no such page."), 404)
    turns = shared.arrange(opened.record, pages[number - 1])
    context = {"opened": opened, "share": opened.share, "turns": turns, "number": number, "pages": len(pages)}
    return render(request, "sharing/page.html", context)


@unlisted
@require_POST
def copy(request: HttpRequest, key: str) -> HttpResponseBase:
    if not request.user.is_authenticated:  # Signing in leads on by GET, so back to the page.
        return redirect_to_login(Share(key=key).path)
    return _copy(request, key=key)


@signed_in
def _copy(request: Visit, key: str) -> HttpResponse:
    return redirect("conversation", shares_reading.copy(request.user, key).id)


def _origin(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").removesuffix("/")


urlpatterns = [
    path("c/<uuid:conversation_id>/share/", dialog, name="share"),
    path("account/links/", own_links, name="account_links"),
    path("s/<key>/", page, name="shared"),
    path("s/<key>/copy/", copy, name="copy_shared"),
]
