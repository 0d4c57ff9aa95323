"""The first sign-in, and choosing a password. Signing in and out is allauth's."""

from django import forms
from django.contrib import auth
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UsernameField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from chatapp.accounts import users
from chatapp.core.errors import Invalid, NotFound
from chatapp.models import User
from chatapp.web.access import Visit, problem, signed_in


class FirstPasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    username = UsernameField(label="Name")
    field_order = ["username"]

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        try:
            users.check_name(name, of=self.user)
        except Invalid as error:
            raise forms.ValidationError(error.message) from None
        return name

    def save(self, commit: bool = True) -> User:
        self.user.username = self.cleaned_data["username"]
        user: User = super().save(commit)
        return user


@require_GET
def welcome(request: HttpRequest, key: str) -> HttpResponse:
    try:
        user = users.welcome(key)
    except NotFound as error:
        return redirect("new") if request.user.is_authenticated else problem(request, error.message, 404)
    auth.login(request, user)
    return redirect("new")


@require_http_methods(["GET", "HEAD", "POST"])
@signed_in
def password(request: Visit) -> HttpResponse:
    user = User.objects.get(pk=request.user.pk)
    first = not user.has_usable_password()
    data = request.POST if request.method == "POST" else None
    form = (FirstPasswordForm if first else PasswordChangeForm)(
        user, data, initial={"username": user.username}
    )
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        return redirect("new")
    return render(request, "account/password.html", {"form": form, "first": first})


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return problem(
        request, "This form has expired, or came from another site. Reload the page and try again.", 403
    )
