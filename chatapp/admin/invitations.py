"""Invitations. A new one's link is in the response to its form and in its mail, and nowhere else."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from unfold.decorators import display
from unfold.widgets import UnfoldAdminIntegerFieldWidget, UnfoldAdminSelectWidget

from chatapp.accounts import invitations, links, mail
from chatapp.admin import handover
from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import viewer
from chatapp.core.errors import ChatError
from chatapp.models import Invitation, User


class InvitationForm(ConsoleForm[Invitation]):
    role = forms.ChoiceField(
        choices=[("", "User"), *User.Role.choices],
        required=False,
        widget=UnfoldAdminSelectWidget,
        help_text="A user only chats. In this console an administrator manages the tenant, "
        "support its conversations, and an analyst sees its figures.",
    )
    days = forms.IntegerField(
        label="Days until it expires",
        initial=invitations.DAYS,
        min_value=1,
        max_value=invitations.MOST_DAYS,
        widget=UnfoldAdminIntegerFieldWidget,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        delivery = (
            "The link is mailed there." if mail.is_set_up() else "Mail is not set up: you pass the link on."
        )
        self.fields["email"].help_text = f"Optional. It becomes the account's address. {delivery}"
        self.fields["groups"].help_text = "Optional. Type a name to find a group."

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        tenant_id = data["tenant"].pk if "tenant" in data else self.instance.tenant_id
        if foreign := [group for group in data.get("groups", ()) if group.tenant_id != tenant_id]:
            self.add_error("groups", f"“{foreign[0]}” belongs to another tenant.")
        if "days" in data:
            self.instance.expires_at = timezone.now() + timedelta(days=data["days"])


class InvitationAdmin(ConsoleAdmin[Invitation]):
    fixed = [
        "tenant",
        "email",
        "invited_as",
        "groups_joined",
        "state",
        "maker",
        "created_at",
        "expires_at",
        "account",
    ]
    autocomplete_fields = ["groups"]
    list_display = ["invitation", "tenant", "invited_as", "state", "expires_at", "maker", "account"]
    list_select_related = ["tenant", "made_by", "used_by"]
    list_filter = ["tenant"]
    search_fields = ["email"]
    ordering = ["-pk"]
    actions = ["revoke"]
    list_before_template = "admin/chatapp/invitation/notes.html"
    change_form_outer_before_template = "admin/chatapp/invitation/revoke.html"

    @admin.display(ordering="email")
    def invitation(self, invitation: Invitation) -> str:
        return invitation.email or f"Invitation {invitation.pk}"

    @admin.display(description="role", ordering="role")
    def invited_as(self, invitation: Invitation) -> str:
        return invitation.get_role_display() or "User"

    @admin.display(description="groups")
    def groups_joined(self, invitation: Invitation) -> str:
        return ", ".join(group.name for group in invitation.groups.all()) or "None"

    @display(label={invitations.State.OPEN: "success"})  # type: ignore[untyped-decorator]
    def state(self, invitation: Invitation) -> str:
        return invitations.state(invitation).value

    @admin.display(description="made by")
    def maker(self, invitation: Invitation) -> str:
        return self._name(invitation.made_by, invitation)

    @admin.display(description="used by")
    def account(self, invitation: Invitation) -> str:
        return self._name(invitation.used_by, invitation)

    def _name(self, user: User | None, invitation: Invitation) -> str:
        """Staff are shown neither a superuser nor anyone of another tenant."""
        if user is None:
            return str(self.empty_value_display)
        return "A superuser" if user.is_superuser or user.tenant_id != invitation.tenant_id else str(user)

    def has_change_permission(self, request: HttpRequest, obj: Invitation | None = None) -> bool:
        """A link that is out must give no more than its maker chose."""
        return False

    def has_revoke_permission(self, request: HttpRequest) -> bool:
        return self.manages(request)

    def get_form(
        self, request: HttpRequest, obj: Invitation | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        return super().get_form(request, obj, change, **kwargs, form=self.form if obj else InvitationForm)

    def get_fields(self, request: HttpRequest, obj: Invitation | None = None) -> Any:
        return self.fixed if obj else ["tenant", "email", "role", "groups", "days"]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        context |= {"show_save_and_continue": False, "show_save_and_add_another": False}
        return super().render_change_form(request, context, *args, **options)

    def save_model(self, request: HttpRequest, obj: Invitation, form: Any, change: bool) -> None:
        vars(request)["issued"] = obj, invitations.issue(viewer(request), obj)

    def response_add(
        self, request: HttpRequest, obj: Invitation, post_url_continue: Any = None
    ) -> HttpResponse:
        return handover.page(
            self,
            request,
            title=f"An invitation for {obj.email}" if obj.email else "A new invitation",
            explanation=f"Whoever opens this link can make an account in “{obj.tenant}”, "
            f"with the role {self.invited_as(obj).lower()}.",
            link=links.shown_to(request, "invitation", vars(request)["issued"][1]),
            expires=obj.expires_at,
            done=reverse("admin:chatapp_invitation_changelist"),
        )

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().changeform_view(request, *args, **kwargs)
        # Only now that the write transaction has ended: a slow mail server would hold up every answer.
        invitation, key = vars(request).get("issued", (None, ""))
        if invitation and invitation.email and mail.is_set_up():
            try:
                invitations.send(invitation, key)
            except ChatError as error:
                messages.warning(request, f"It was not mailed, so pass the link on yourself. {error.message}")
            else:
                messages.success(request, f"It was mailed to {invitation.email}.")
        return response

    @admin.action(description="Revoke selected invitations", permissions=["revoke"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Invitation]) -> None:
        count = sum(invitations.revoke(viewer(request), invitation) for invitation in queryset)
        messages.success(request, f"Revoked {self.counted(count)}.")
