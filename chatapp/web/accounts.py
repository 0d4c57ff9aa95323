"""The first sign-in, and choosing a password. Signing in and out is allauth's."""

from typing import Any

from allauth.account.forms import ChangePasswordForm
from django.contrib import auth, messages
from django.contrib.auth.forms import SetPasswordForm, UsernameField
from django.core.validators import MaxLengthValidator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods

from chatapp.accounts import passwords, users
from chatapp.accounts.oidc import providers
from chatapp.core.errors import Forbidden, NotFound
from chatapp.models import User
from chatapp.web import oidc
from chatapp.web.access import Visit, problem, signed_in
from chatapp.web.entrance import free_name


class FirstPasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    username = UsernameField(label=gettext_lazy("Name"))
    field_order = ["username"]

    def clean_username(self) -> str:
        return free_name(self.cleaned_data["username"], of=self.user)

    def save(self, commit: bool = True) -> User:
        user: User = self.user
        passwords.choose_first(user, self.cleaned_data["username"], self.cleaned_data["new_password1"])
        return user


class ChangeForm(ChangePasswordForm):  # type: ignore[misc]
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["password1"].validators.append(MaxLengthValidator(users.PASSWORD_CHARS))
        labels = _("Current password"), _("New password"), _("New password again")
        for field, label in zip(self.fields.values(), labels, strict=True):
            field.label, field.help_text = label, ""
            del field.widget.attrs["placeholder"]

    def save(self) -> None:
        passwords.replace(self.user, self.cleaned_data["password1"])


@require_GET
def welcome(request: HttpRequest, key: str) -> HttpResponse:
    try:
        user = users.welcome(key)
    except NotFound as error:
        return redirect("new") if request.user.is_authenticated else problem(request, _(error.message), 404)
    auth.login(request, user)
    return redirect("new")


@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
def password(request: Visit) -> HttpResponse:
    user = User.objects.get(pk=request.user.pk)
    data = request.POST if request.method == "POST" else None
    if not user.has_usable_password():
        # With a password they could still get in after their provider has shut them out.
        if identity := user.identities.first():
            return render(request, "account/no_password.html", {"provider": identity.provider})
        first = FirstPasswordForm(user, data, initial={"username": user.username})
        if first.is_valid():
            auth.update_session_auth_hash(request, first.save())
            return redirect("new")
        return render(request, "account/first_password.html", {"form": first})
    if data is not None:
        passwords.count_attempt(user)
    form = ChangeForm(user, data)
    if form.is_valid():
        form.save()
        auth.update_session_auth_hash(request, user)  # Every other session keeps the old hash, and so ends.
        messages.success(request, _("Your password is changed, and you are signed out everywhere else."))
        return redirect("password")
    return render(request, "account/password.html", {"form": form, "providers": providers.open_to(user)})


def confirm(request: Visit) -> None:
    """That the account's owner is at the keyboard: by their password, or by a sign-in of a moment ago."""
    if request.user.has_usable_password() or not request.user.identities.exists():
        passwords.confirm(request.user, request.POST.get("password", ""))
    elif not oidc.has_just_signed_in(request):
        raise Forbidden(_("Sign out and in again, and then do this within ten minutes."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return problem(
        request, _("This form has expired, or came from another site. Reload the page and try again."), 403
    )
