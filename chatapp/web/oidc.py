"""Single sign-on: to the provider, back from it, and connecting it to an account that has a password."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from chatapp.accounts import attempts, passwords
from chatapp.accounts.oidc import identities, providers
from chatapp.core.errors import ChatError, Forbidden, RateLimited, Unavailable
from chatapp.models import IdentityProvider, User
from chatapp.web import login
from chatapp.web.access import Visit, signed_in
from chatapp.web.entrance import entrance, with_status

if TYPE_CHECKING:
    from chatapp.accounts.oidc.protocol import Flow

logger = logging.getLogger(__name__)

STARTS = attempts.Limit("single sign-ons by address", 120, 60)
FRESH_SECONDS = 600
_SIGNED_IN_AT = "oidc_signed_in_at"
_YEAR = 365 * 86_400
_NEXT_CHARS = 2_000


def has_just_signed_in(request: HttpRequest) -> bool:
    return bool(time.time() - request.session.get(_SIGNED_IN_AT, 0) < FRESH_SECONDS)


@entrance
def start(request: HttpRequest, key: str) -> HttpResponse:
    """It takes a POST, or another site could sign a visitor in to an account of its choosing."""
    provider = providers.find(key)
    if request.method != "POST":
        return render(request, "account/oidc_start.html", {"provider": provider})
    onward = request.POST.get("next", "")
    is_ours = len(onward) <= _NEXT_CHARS and onward.isprintable() and onward.startswith("/")
    return _leave(
        request, provider, next=onward if is_ours and url_has_allowed_host_and_scheme(onward, None) else "/"
    )


@entrance
@signed_in
def connect(request: Visit, key: str) -> HttpResponse:
    """The password is asked for, or a stolen session could give itself a lasting way in."""
    provider, user, refusal = providers.find(key), request.user, None
    is_connected = user.identities.filter(provider=provider).exists()
    if not (is_connected or providers.may_vouch(provider, user)):
        raise Forbidden(identities.NOT_FOR_THIS_ACCOUNT)
    if request.method == "POST":
        try:
            passwords.confirm(user, request.POST.get("password", ""))
        except (Forbidden, RateLimited) as error:
            refusal = error
        else:
            if not is_connected:
                return _leave(request, provider, connect=user.pk)
            identities.disconnect(provider, user)
            messages.success(request, _("%(provider)s is disconnected.") % {"provider": provider})
            return redirect("password")
    context = {"provider": provider, "is_connected": is_connected, "refusal": refusal}
    return with_status(render(request, "account/oidc_connect.html", context), refusal)


@require_GET
@entrance
def callback(request: HttpRequest, key: str) -> HttpResponse:
    provider = providers.find(key, or_inactive=True)  # Staff try one out before they switch it on.
    with _discreetly(provider):
        flow = _flow(request, provider)
    errand = flow.resume()
    if "trial" in errand:
        flow.keep_for_console()
        return redirect("admin:chatapp_identityprovider_trial", provider.pk)
    if request.GET.get("error") == "access_denied":
        raise Forbidden("The sign-in was cancelled, or the provider turned it down.")
    with _discreetly(provider):
        claims = flow.claims()
    if "connect" in errand:
        if not isinstance(request.user, User) or request.user.pk != errand["connect"]:
            raise Forbidden(identities.NOT_FOR_THIS_ACCOUNT)
        identities.connect(provider, claims, request.user)
        messages.success(request, _("You can now sign in with %(provider)s.") % {"provider": provider})
        return _remembering(provider, redirect("password"))
    auth.login(request, identities.admit(provider, claims))
    request.session[_SIGNED_IN_AT] = time.time()
    return _remembering(provider, HttpResponseRedirect(errand["next"]))


def _flow(request: HttpRequest, provider: IdentityProvider) -> "Flow":
    from chatapp.accounts.oidc.protocol import Flow

    return Flow(request, provider)


def _leave(request: HttpRequest, provider: IdentityProvider, **errand: Any) -> HttpResponse:
    attempts.take(STARTS.of(attempts.address(request)))
    with _discreetly(provider):
        address = _flow(request, provider).begin(errand)
    return render(request, "account/oidc_leaving.html", {"provider": provider, "address": address})


def _remembering(provider: IdentityProvider, response: HttpResponse) -> HttpResponse:
    """So that the sign-in page offers this tenant's providers the next time."""
    if provider.tenant:
        options: dict[str, Any] = {
            "httponly": True,
            "samesite": "Lax",
            "secure": settings.SESSION_COOKIE_SECURE,
        }
        response.set_cookie(login.TENANT_COOKIE, provider.tenant.slug, _YEAR, path="/accounts/", **options)
    return response


@contextmanager
def _discreetly(provider: IdentityProvider) -> Iterator[None]:
    """The cause may name hosts that are no stranger's business."""
    try:
        yield
    except ChatError as error:
        logger.warning("Sign-on provider %d failed. %s", provider.pk, error.message)
        raise Unavailable(
            _("The provider could not confirm who you are. Try again, or ask an administrator to test it.")
        ) from None
