"""The way in for visitors without an account."""

from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from chatapp.accounts import attempts, guests
from chatapp.core.errors import NotFound, RateLimited
from chatapp.web.access import problem
from chatapp.web.entrance import with_status


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def enter(request: HttpRequest, slug: str) -> HttpResponse:
    """Only its button makes a user, so no crawler and no preview of the link does."""
    if request.user.is_authenticated:
        return redirect("new")
    try:
        tenant = guests.host(slug)
        if request.method != "POST":
            return render(request, "account/guest.html", {"tenant": tenant, "days": guests.IDLE_DAYS})
        auth.login(
            request,
            guests.admit(slug, attempts.address(request)),
            "django.contrib.auth.backends.ModelBackend",
        )
    except (NotFound, RateLimited) as error:
        return with_status(problem(request, error.message, error.http_status), error)
    return redirect("new")


urlpatterns = [path("guest/<slug:slug>/", enter, name="guest")]
