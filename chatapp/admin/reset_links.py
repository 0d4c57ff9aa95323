"""The button on a user's page that makes a link for them to choose a new password."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from chatapp.accounts import links, resets
from chatapp.admin import handover
from chatapp.admin.rights import viewer
from chatapp.core.errors import Forbidden
from chatapp.models import User


class ResetLinks(admin.ModelAdmin[User]):
    change_form_outer_before_template = "admin/chatapp/user/reset_link.html"

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(require_POST(self.reset_link_view))
        return [path("<object_id>/reset-link/", view, name="chatapp_user_reset_link"), *super().get_urls()]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        if user := options.get("obj"):
            context["may_reset"] = resets.may_hand_over(viewer(request), user)
            context["identities"] = user.identities.select_related("provider")
        return super().render_change_form(request, context, *args, **options)

    def reset_link_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        if not self.has_change_permission(request):
            raise PermissionDenied
        if (user := self.get_object(request, object_id)) is None:
            raise Http404
        try:
            link = resets.hand_over(viewer(request), user)
        except Forbidden:
            raise PermissionDenied from None
        return handover.page(
            self,
            request,
            title=f"A link to reset the password of {user}",
            explanation="Whoever opens it can choose a new password and sign in as them, so give it to "
            "nobody else. The present password works until then.",
            link=links.shown_to(request, "reset_password", link.key),
            expires=link.expires_at,
            done=reverse("admin:chatapp_user_change", args=[user.pk]),
        )
