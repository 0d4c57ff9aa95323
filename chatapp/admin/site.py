"""The console's own pages: signing in and out, the overview and the dashboard."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib import auth
from django.contrib.admin.models import LogEntry
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from unfold.sites import UnfoldAdminSite

from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.dashboard import views as dashboard
from chatapp.admin.defaults import Answering
from chatapp.admin.paging import MOST_COUNTED, count_past
from chatapp.admin.rights import viewer
from chatapp.models import (
    Agent,
    ApiToken,
    ChatModel,
    Conversation,
    Feedback,
    Gap,
    Provider,
    Share,
    Tenant,
    User,
)

RECENT_ACTIONS = 10
TILES = (Conversation, Agent, Provider, ChatModel, User, ApiToken)
SUPPORT_TILES = (Conversation, Feedback, Share, Gap)
View = Callable[..., HttpResponse]


def has_overview(request: HttpRequest) -> bool:
    """An analyst's home page is the dashboard."""
    roles = User.Role.ADMINISTRATOR, User.Role.SUPPORT
    return isinstance(request.user, User) and request.user.has_role(*roles)


class Console(UnfoldAdminSite):  # type: ignore[misc]
    index_title = "Overview"
    index_template = "admin/chatapp/overview.html"

    def register(self, model: Any, admin_class: Any = None, **options: Any) -> None:
        """Other apps' admins (groups, e-mail addresses) know no tenants, so they stay out."""
        if admin_class and issubclass(admin_class, ConsoleAdmin):
            super().register(model, admin_class, **options)

    def get_urls(self) -> list[Any]:
        return [
            path("dashboard/", self.admin_view(partial(dashboard.page, self)), name="dashboard"),
            path("dashboard/runs/", self.admin_view(dashboard.runs), name="dashboard_runs"),
            path("dashboard/export/", self.admin_view(dashboard.export), name="dashboard_export"),
            # That view looks up a row of any table, whoever asks.
            *(url for url in super().get_urls() if getattr(url, "name", "") != "view_on_site"),
        ]

    def admin_view(self, view: View, cacheable: bool = False) -> Any:
        @wraps(view)
        def in_utf8(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            # Only another encoding can spell a lone surrogate, which neither a page nor a database takes.
            if (request.encoding or "utf-8").lower() != "utf-8":
                raise BadRequest("The console reads only UTF-8.")
            return view(request, *args, **kwargs)

        return super().admin_view(in_utf8, cacheable)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one form to sign in by: allauth's, which limits attempts and checks `next`."""
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
        if self.has_permission(request):
            return redirect("admin:index")
        return render(request, "problem.html", {"message": "The console is for staff only."}, status=403)

    def logout(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.method != "POST" or not viewer(request).has_usable_password():
            return redirect("account_logout")  # It asks first, and warns whoever could not sign in again.
        auth.logout(request)
        return redirect("account_login")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("password")

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:index")

    def search(self, request: HttpRequest, extra_context: Any = None) -> Any:
        """The theme's jump to a list by its name. It would crash on a page number that it lacks."""
        if request.GET.get("page", "1") != "1":
            raise Http404
        return super().search(request, extra_context)

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        user = viewer(request)
        if not has_overview(request):
            return dashboard.page(self, request)
        administers = user.has_role(User.Role.ADMINISTRATOR)
        tiles = (*TILES, Tenant) if user.is_superuser else TILES if administers else SUPPORT_TILES
        admins = map(self.get_model_admin, tiles)
        counted = [admin for admin in admins if admin.has_module_permission(request)]
        context = {
            "counts": [
                (admin.opts, count_past(admin.get_queryset(request), MOST_COUNTED)) for admin in counted
            ],
            "most_counted": MOST_COUNTED,
            "answering": Answering.for_tenant(user.tenant_id) if administers else None,
            "recent": self._recent_actions(request),
        }
        return super().index(request, context)

    def _recent_actions(self, request: HttpRequest) -> list[LogEntry]:
        """One's own. Staff may have been a superuser once, so they get only those on what they still see."""
        own = LogEntry.objects.filter(user=viewer(request)).select_related("content_type")
        return [
            entry
            for entry in own[:RECENT_ACTIONS]
            if viewer(request).is_superuser or self._sees_subject(request, entry)
        ]

    def _sees_subject(self, request: HttpRequest, entry: LogEntry) -> bool:
        model = entry.content_type.model_class() if entry.content_type else None
        return bool(
            self.is_registered(model) and self.get_model_admin(model).get_object(request, entry.object_id)
        )
