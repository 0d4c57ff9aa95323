"""Making an account: by an invitation, or where sign-up is open."""

from collections.abc import Callable

from django import forms
from django.contrib import auth
from django.contrib.auth.forms import UsernameField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy

from chatapp.accounts import attempts, invitations, signups
from chatapp.core.errors import Invalid, RateLimited
from chatapp.models import Tenant, User
from chatapp.web.entrance import NewPasswordForm, entrance, free_name, posted, with_status


class JoinForm(NewPasswordForm):
    username = UsernameField(
        label=gettext_lazy("Name"),
        max_length=150,
        help_text=gettext_lazy("To sign in with. Letters, digits and @ . + - _"),
        widget=forms.TextInput({"autofocus": True}),
    )
    email = forms.EmailField(
        label=gettext_lazy("E-mail address"),
        required=False,
        max_length=254,
        help_text=gettext_lazy("Optional. For when you forget your password."),
        widget=forms.EmailInput({"autocomplete": "email"}),
    )
    field_order = ["username", "email"]

    def clean_username(self) -> str:
        return free_name(self.cleaned_data["username"])


@entrance
def invitation(request: HttpRequest, key: str) -> HttpResponse:
    """Only the form uses it up: a mail scanner may open the link first."""
    invited = invitations.find(key)
    return _join(request, invited.tenant, lambda newcomer: invitations.accept(key, newcomer), invited.email)


@entrance
def sign_up(request: HttpRequest, slug: str = Tenant.DEFAULT) -> HttpResponse:
    tenant, address = signups.open_tenant(slug), attempts.address(request)
    return _join(request, tenant, lambda newcomer: signups.sign_up(tenant, newcomer, address))


def _join(
    request: HttpRequest, tenant: Tenant, make: Callable[[signups.Newcomer], User], email: str = ""
) -> HttpResponse:
    form, refusal = JoinForm(posted(request), initial={"email": email}), None
    if email:
        form.fields["email"].disabled, form.fields["email"].help_text = True, ""
    if form.is_bound:
        attempts.take(signups.TRIES.of(attempts.address(request)))
    if form.is_valid():
        typed = form.cleaned_data
        try:
            user = make(signups.Newcomer(typed["username"], typed["password1"], typed["email"]))
        except (Invalid, RateLimited) as error:
            refusal = error
            form.add_error("username" if isinstance(error, Invalid) else None, gettext(error.message))
        else:
            auth.login(request, user)
            return redirect("new")
    return with_status(render(request, "account/join.html", {"form": form, "tenant": tenant}), refusal)
