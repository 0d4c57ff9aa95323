"""Users and their rights."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import password_validation, update_session_auth_hash
from django.contrib.auth.forms import UsernameField
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminPasswordWidget

from chatapp.accounts import users
from chatapp.admin import conversations
from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import viewer
from chatapp.core.errors import Forbidden, Invalid
from chatapp.models import ApiToken, Conversation, User
from chatapp.runs import leaving


def _password_field(label: str, help_text: str = "") -> forms.CharField:
    widget = UnfoldAdminPasswordWidget({"autocomplete": "new-password"})
    return forms.CharField(
        label=label,
        required=False,
        strip=False,
        max_length=users.PASSWORD_CHARS,
        widget=widget,
        help_text=help_text,
    )


class UserForm(ConsoleForm[User]):
    password1 = _password_field("Password", "At least 8 characters, and not a common one.")
    password2 = _password_field("Password again")

    class Meta:
        field_classes = {"username": UsernameField}
        labels = {"username": "Name", "is_staff": "Administrator", "is_superuser": "Superuser"}
        help_texts = {
            "username": "To sign in with. Letters, digits and @ . + - _",
            "is_active": "Switch off to end their sign-in and their tokens, but keep their conversations.",
            "is_staff": "Manages their own tenant in this console.",
            "is_superuser": "Manages every tenant, and may allow private addresses.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.fields["password1"].label = "New password"
            self.fields["password1"].help_text = "Leave empty to keep the present one."
        else:
            self.fields["password1"].required = self.fields["password2"].required = True
        if self.instance.external_id:
            del self.fields["password1"], self.fields["password2"]

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        try:
            users.check_name(name, of=self.instance)
        except Invalid as error:
            raise forms.ValidationError(error.message) from None
        return name

    def clean_password1(self) -> str:
        password: str = self.cleaned_data["password1"]
        if password:
            password_validation.validate_password(password)
        return password

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        if {"password1", "password2"} <= data.keys() and data["password1"] != data["password2"]:
            self.add_error("password2", "The two passwords differ.")
        if data.get("is_superuser"):
            data["is_staff"] = True
        if self.instance.is_superuser and users.are_the_last_superusers([self.instance.pk], lock=True):
            for field in ("is_superuser", "is_active"):
                if not data.get(field):
                    self.add_error(field, users.LAST_SUPERUSER)

    def save(self, commit: bool = True) -> User:
        if password := self.cleaned_data.get("password1"):
            self.instance.set_password(password)
        return super().save(commit)


class UserAdmin(ConsoleAdmin[User]):
    form = UserForm
    superuser_path = "is_superuser"
    superuser_only = ["tenant", "is_superuser"]
    readonly_fields = ["external_id", "last_login"]
    list_display = ["name", "tenant", "role", "is_active", "last_login"]
    list_select_related = ["tenant"]
    list_filter = ["is_active", "is_staff", "is_superuser", "tenant"]
    search_fields = ["username", "external_id", "email"]
    fieldsets = [
        (None, {"fields": ["tenant", "username", "email", "password1", "password2"]}),
        ("Rights", {"fields": ["is_active", "is_staff", "is_superuser"]}),
    ]

    @admin.display(ordering="username")
    def name(self, user: User) -> str:
        return str(user)

    def role(self, user: User) -> str:
        if user.external_id:
            return "End user of a service"
        return "Superuser" if user.is_superuser else "Administrator" if user.is_staff else "User"

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        if obj and obj.external_id:  # Any service token of the tenant acts as them, so they get no rights.
            return [(None, {"fields": self.allowed(request, ["tenant", "external_id", "is_active"])})]
        return super().get_fieldsets(request, obj)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.save()
        if obj == request.user and "password1" in form.changed_data:
            update_session_auth_hash(request, obj)

    def also_deleted(self, rows: QuerySet[User]) -> dict[str, int]:
        theirs = Conversation.objects.filter(user__in=rows)
        tokens = ApiToken.objects.filter(user__in=rows).count()
        return {"conversations": theirs.count(), **conversations.contents(theirs), "API tokens": tokens}

    def obstacles(self, request: HttpRequest, rows: QuerySet[User]) -> Iterator[str]:
        if users.are_the_last_superusers(rows.values_list("pk", flat=True), lock=False):
            yield str(users.LAST_SUPERUSER)
        elif rows.filter(pk=viewer(request).pk).exists():
            yield "You cannot delete your own account here. Do it on your account page."

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> None:
        try:
            leaving.delete_users([user.pk for user in queryset])
        except Forbidden as error:
            raise PermissionDenied(error.message) from None
