"""Users and their rights."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth import password_validation, update_session_auth_hash
from django.contrib.auth.forms import UsernameField
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldAdminRadioSelectWidget

from chatapp.accounts import tester, users
from chatapp.admin.access_fields import offer, ticks
from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.reset_links import ResetLinks
from chatapp.admin.rights import viewer
from chatapp.core.errors import Forbidden, Invalid
from chatapp.models import Group, User
from chatapp.runs import leaving

SUPERUSER = "superuser"
ROLES: dict[str, tuple[str, str]] = {
    "": ("User", "chats, and has no console"),
    User.Role.ANALYST: ("Analyst", "sees figures, but no text"),
    User.Role.SUPPORT: ("Support", "reads and manages conversations"),
    User.Role.ADMINISTRATOR: ("Administrator", "manages all of the tenant"),
    SUPERUSER: ("Superuser", "manages every tenant"),
}


def role_of(user: User) -> str:
    return SUPERUSER if user.is_superuser else user.role if user.is_staff else ""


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
    role = forms.ChoiceField(required=False, widget=UnfoldAdminRadioSelectWidget)
    member_of = ticks(
        "Groups", "They open restricted agents, models and collections. Create them under Groups."
    )

    class Meta:
        field_classes = {"username": UsernameField}
        labels = {"username": "Name"}
        help_texts = {
            "username": "To sign in with. Letters, digits and @ . + - _",
            "is_active": "Switch off to end their sign-in and their tokens, but keep their conversations.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        user, editor = self.instance, viewer(self.request)
        if user.pk:
            self.fields["password1"].label = "New password"
            self.fields["password1"].help_text = "Leave empty to keep the present one."
            self.initial["member_of"] = list(user.member_of.all())
        else:
            self.fields["password1"].required = self.fields["password2"].required = True
        offer(self.fields["member_of"], Group.objects.filter(tenant=user.tenant_id))
        choice: Any = self.fields["role"]
        choice.choices = [
            (role, f"{name}: {meaning}")
            for role, (name, meaning) in ROLES.items()
            if role != SUPERUSER or editor.is_superuser
        ]
        self.initial["role"] = role_of(user)
        if user == editor and not editor.is_superuser:  # So a tenant does not lock itself out.
            choice.disabled = self.fields["is_active"].disabled = True
            choice.help_text = "Only another administrator can change your role."
        if user.external_id or user.is_guest:
            del self.fields["password1"], self.fields["password2"], self.fields["role"]
        if user.is_guest:
            del self.fields["member_of"]
            self.fields["is_active"].disabled = not (user.is_active or user.tenant.allows_guests)

    def clean_tenant(self) -> Any:
        offer(self.fields["member_of"], Group.objects.filter(tenant=self.cleaned_data["tenant"]))
        return self.cleaned_data["tenant"]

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
        if self.instance.is_superuser and users.are_the_last_superusers([self.instance.pk], lock=True):
            if data.get("role") != SUPERUSER:
                self.add_error("role", users.LAST_SUPERUSER)
            if not data.get("is_active"):
                self.add_error("is_active", users.LAST_SUPERUSER)
        if (role := data.get("role")) is not None:
            self.instance.is_staff, self.instance.is_superuser = bool(role), role == SUPERUSER
            data["role"] = role if role in User.Role.values else User.Role.ADMINISTRATOR

    def save(self, commit: bool = True) -> User:
        if password := self.cleaned_data.get("password1"):
            self.instance.set_password(password)
        return super().save(commit)

    @property
    def changed_columns(self) -> list[str]:
        columns = {"role": ["role", "is_staff", "is_superuser"], "password1": ["password"]}
        changed = [name for name in self.changed_data if name not in ("password2", "member_of")]
        return [column for name in changed for column in columns.get(name, [name])]


class RoleFilter(admin.SimpleListFilter):
    title = parameter_name = "role"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        roles = [(role or "user", name) for role, (name, _) in ROLES.items()]
        offered = [each for each in roles if each[0] != SUPERUSER or viewer(request).is_superuser]
        return [*offered, ("guest", "Guest"), ("external", "End user of a service")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> QuerySet[User]:
        if not (chosen := self.value()):
            return queryset
        others = {
            "user": Q(is_staff=False, is_guest=False, external_id=""),
            "guest": Q(is_guest=True),
            "external": ~Q(external_id=""),
            SUPERUSER: Q(is_superuser=True),
        }
        return queryset.filter(others.get(chosen, Q(is_staff=True, is_superuser=False, role=chosen)))


class UserAdmin(ResetLinks, ConsoleAdmin[User]):
    form = UserForm
    superuser_path = "is_superuser"
    readonly_fields = ["external_id", "last_login", "date_joined"]
    list_display = ["name", "tenant", "standing", "is_active", "last_login"]
    list_select_related = ["tenant"]
    list_filter = [RoleFilter, "is_active", "tenant"]
    search_fields = ["username", "external_id", "email"]
    fieldsets = [
        (None, {"fields": ["tenant", "username", "email", "password1", "password2"]}),
        ("Rights", {"fields": ["is_active", "role", "member_of"]}),
    ]

    @admin.display(ordering="username")
    def name(self, user: User) -> str:
        return str(user)

    @admin.display(description="role")
    def standing(self, user: User) -> str:
        if user.external_id:
            return "Runs the evaluations" if tester.is_tester(user) else "End user of a service"
        return "Guest" if user.is_guest else ROLES[role_of(user)][0]

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        if obj and obj.is_guest:
            return [("Guest", {"fields": self.allowed(request, ["tenant", "date_joined", "is_active"])})]
        if obj and obj.external_id:  # Any service token of the tenant acts as them, so they get no role.
            fields = ["tenant", "external_id", "is_active", "member_of"]
            return [(None, {"fields": self.allowed(request, fields)})]
        return super().get_fieldsets(request, obj)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        # The rest would undo a change of rights that was made while a password was being hashed.
        obj.save(update_fields=form.changed_columns if change else None)
        if "member_of" in form.changed_data:
            obj.member_of.set(form.cleaned_data["member_of"])
        if obj == request.user and "password1" in form.changed_data:
            update_session_auth_hash(request, obj)
        if change and obj.is_superuser and "role" in form.changed_data:
            messages.warning(
                request,
                f"Until now, the tenant's administrators could set the password, e-mail address and tokens "
                f"of {obj}. Check the address, set a new password and revoke tokens that they do not know.",
            )

    def also_deleted(self, rows: QuerySet[User]) -> dict[str, int]:
        return leaving.contents(rows)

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
