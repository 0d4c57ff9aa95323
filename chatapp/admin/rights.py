"""Who sees what: staff their own tenant, less its superusers, and a superuser everything."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, ForeignKey, ManyToManyField, Model, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from chatapp.models import Conversation, User

M = TypeVar("M", bound=Model)


def viewer(request: HttpRequest) -> User:
    """The site lets only staff reach a view."""
    return cast(User, request.user)


class TenantRights(admin.ModelAdmin[M]):
    """Lists, counts, actions, autocompletion and direct URLs all start from `get_queryset`."""

    tenant_path = "tenant"
    """The lookup from a row to its tenant."""
    superuser_path = ""
    """The lookup to `is_superuser` of the user whom a row belongs to, if it belongs to one."""
    superuser_only: Sequence[str] = ("tenant",)
    """Fields, columns and filters that staff do not get."""
    roles: Sequence[str] = (User.Role.ADMINISTRATOR,)
    """Who may see its rows and manage them."""
    reading_roles: Sequence[str] = ()
    """Who may only see them."""

    @property
    def urls(self) -> list[Any]:
        """No page of a list opens for a role that lacks the list, whatever its own view checks."""
        patterns = self.get_urls()
        for pattern in patterns:
            pattern.callback = self._for_its_roles(pattern.callback)
        return patterns

    def _for_its_roles(self, view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
            # Whoever is not staff at all is led to the sign-in page by the view.
            if self.admin_site.has_permission(request) and not self.has_module_permission(request):
                raise PermissionDenied
            return view(request, **kwargs)

        return guarded

    def get_queryset(self, request: HttpRequest) -> QuerySet[M]:
        rows = super().get_queryset(request)
        if viewer(request).is_superuser:
            return rows
        own: dict[str, object] = {self.tenant_path: viewer(request).tenant_id}
        if self.superuser_path:
            own[self.superuser_path] = False
        if self.tenant_path != "conversation__tenant":
            return rows.filter(**own)
        # Given a join, SQLite would start from all of the tenant's conversations, not from the latest rows.
        own = {path.removeprefix("conversation__"): value for path, value in own.items()}
        return rows.filter(Exists(Conversation.with_deleted.filter(pk=OuterRef("conversation"), **own)))

    def has_module_permission(self, request: HttpRequest) -> bool:
        return isinstance(request.user, User) and request.user.has_role(*self.roles, *self.reading_roles)

    def manages(self, request: HttpRequest) -> bool:
        return self.has_module_permission(request) and viewer(request).has_role(*self.roles)

    def has_view_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.manages(request)

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return self.manages(request)

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return self.manages(request)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        """Django would give one that names no permission to whoever may see the list."""
        return {
            name: action
            for name, action in super().get_actions(request).items()
            if action and (hasattr(action[0], "allowed_permissions") or self.manages(request))
        }

    def get_list_display(self, request: HttpRequest) -> Any:
        return self.allowed(request, super().get_list_display(request))

    def get_list_filter(self, request: HttpRequest) -> Any:
        return self.allowed(request, super().get_list_filter(request))

    def get_fieldsets(self, request: HttpRequest, obj: M | None = None) -> Any:
        return [
            (title, {**options, "fields": self.allowed(request, options["fields"])})
            for title, options in super().get_fieldsets(request, obj)
        ]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only what the filters offer: Django would let a URL probe any column, hashes and keys included."""
        return any(
            lookup in (f"{offered}__exact", f"{offered}__id__exact", f"{offered}__isnull")
            if isinstance(offered, str)
            else lookup == offered.parameter_name
            for offered in (self.get_list_filter(request) if request else ())
        )

    def formfield_for_foreignkey(self, db_field: ForeignKey[Any], request: HttpRequest, **kwargs: Any) -> Any:
        related = self.admin_site.get_model_admin(db_field.related_model)
        kwargs.setdefault("queryset", related.get_queryset(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def formfield_for_manytomany(
        self, db_field: ManyToManyField[Any, Any], request: HttpRequest, **kwargs: Any
    ) -> Any:
        related = self.admin_site.get_model_admin(db_field.related_model)
        kwargs.setdefault("queryset", related.get_queryset(request))
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        response = super().history_view(request, object_id, extra_context)
        if isinstance(response, TemplateResponse) and not viewer(request).is_superuser:
            for entry in (response.context_data or {})["action_list"]:
                if entry.user.is_superuser or entry.user.tenant_id != viewer(request).tenant_id:
                    entry.user = User(username="A superuser")
        return response

    def allowed(self, request: HttpRequest, names: Sequence[Any]) -> list[Any]:
        return [name for name in names if viewer(request).is_superuser or name not in self.superuser_only]
