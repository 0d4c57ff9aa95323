"""The account's pages: preferences, tokens, usage and deletion. The password's is in `accounts`."""

from typing import Any

from django.contrib import auth, messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chatapp.accounts import grants, preferences, tokens, usage, users
from chatapp.core import limits
from chatapp.core.errors import Forbidden, Invalid, RateLimited, TooLarge
from chatapp.models import ApiToken, User
from chatapp.models.transactions import writing
from chatapp.runs import leaving
from chatapp.web import accounts
from chatapp.web.access import Visit, signed_in

_PERIODS = {str(days): days for days in (7, 30, 90, 365)}
_form = require_http_methods(["GET", "HEAD", "POST"])


@_form
@signed_in
def general(request: Visit) -> HttpResponse:
    if request.method != "POST":
        zones = [(name, name.replace("_", " ")) for name in preferences.time_zones()]
        return render(request, "account/general.html", {"themes": User.Theme.choices, "zones": zones})
    preferences.update(request.user, theme=request.POST.get("theme"), time_zone=request.POST.get("time_zone"))
    if not request.htmx:
        return redirect("account")
    with timezone.override(request.user.time_zone):
        return render(request, "account/saved.html")


@_form
@signed_in
def own_tokens(request: Visit) -> HttpResponse:
    """A new token's secret is in the response to its form, and nowhere else."""
    context: dict[str, Any] = {
        "most": limits.NAME_CHARS,
        "scopes": ApiToken.Scope.choices,
        "ticked": grants.USUAL,
        "lifetimes": _PERIODS.values(),
    }
    status = 200
    if request.method == "POST":
        name, scopes = request.POST.get("name", ""), request.POST.getlist("scopes")
        expires = request.POST.get("expires", "")
        try:
            expires_at = grants.parse_expiry(expires) if expires else None
            made = tokens.create(request.user, name, scopes=scopes, expires_at=expires_at)
            context["made"], context["secret"] = made
        except (Invalid, TooLarge) as error:
            context |= {"typed": name, "ticked": scopes, "expires": expires, "refusal": error.message}
            status = error.http_status
    context["tokens"] = tokens.held_by(request.user)
    return render(request, "account/tokens.html", context, status=status)


@require_POST
@signed_in
def revoke(request: Visit, token_id: int) -> HttpResponse:
    with writing():
        tokens.revoke(token := tokens.find(request.user, token_id), by=request.user)
    messages.success(request, _("“%(name)s” is revoked.") % {"name": token})
    return redirect("account_tokens")


@require_safe
@signed_in
def own_usage(request: Visit) -> HttpResponse:
    days = _PERIODS.get(request.GET.get("days", ""), usage.DAYS)
    report = usage.report(request.user, days)
    bars = report.by_day()
    peak = max(spent.tokens for _day, spent in bars)
    context = {"report": report, "days": days, "periods": _PERIODS.values(), "bars": bars, "peak": peak}
    return render(request, "account/usage.html", context)


@_form
@signed_in
def delete(request: Visit) -> HttpResponse:
    user = request.user
    refusal, status = "", 200
    if request.method == "POST":
        try:
            accounts.confirm(request)
            leaving.delete_users([user.pk], by=user)
        except (Forbidden, RateLimited) as error:
            refusal, status = error.message, error.http_status
        else:
            auth.logout(request)
            return render(request, "account/deleted.html")
    context = {
        "refusal": refusal,
        "is_last": users.are_the_last_superusers([user.pk], lock=False),
        "conversations": user.conversations.count(),
        "files": user.attachments.count(),
        "collections": user.collections.filter(conversation=None).count(),
        "tokens": tokens.held_by(user).count(),
    }
    return render(request, "account/delete.html", context, status=status)


urlpatterns = [
    path("account/", general, name="account"),
    path("account/tokens/", own_tokens, name="account_tokens"),
    path("account/tokens/<int:token_id>/revoke/", revoke, name="revoke_token"),
    path("account/usage/", own_usage, name="account_usage"),
    path("account/delete/", delete, name="delete_account"),
]
