"""What the pages for people who are not signed in have in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from chatapp.accounts import users
from chatapp.core.errors import ChatError, Invalid
from chatapp.models import User

View = Callable[..., HttpResponseBase]


def entrance(view: View) -> View:
    """Shows a refusal as a page, and keeps each page out of caches: its address may be a secret."""

    @require_http_methods(["GET", "HEAD", "POST"])
    @sensitive_post_parameters()
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            response = view(request, **kwargs)
        except ChatError as error:
            page = render(request, "account/refused.html", {"message": gettext(error.message)})
            response = with_status(page, error)
        add_never_cache_headers(response)
        return response

    return guarded


def with_status(response: HttpResponse, refusal: ChatError | None) -> HttpResponse:
    if refusal:
        response.status_code = refusal.http_status
        if refusal.retry_after:
            response.headers["Retry-After"] = str(round(refusal.retry_after))
    return response


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def free_name(name: str, *, of: User | None = None) -> str:
    try:
        users.check_name(name, of=of)
    except Invalid as error:
        raise forms.ValidationError(gettext(error.message)) from None
    return name


def _password(label: Any, help_text: Any = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(
        label=label, help_text=help_text, strip=False, max_length=users.PASSWORD_CHARS, widget=widget
    )


class NewPasswordForm(forms.Form):
    password1 = _password(
        gettext_lazy("Password"), gettext_lazy("At least 8 characters, and not a common password.")
    )
    password2 = _password(gettext_lazy("Password again"))

    def clean_password1(self) -> str:
        password: str = self.cleaned_data["password1"]
        validate_password(password)
        return password

    def clean_password2(self) -> str:
        again: str = self.cleaned_data["password2"]
        if again != self.cleaned_data.get("password1", again):
            raise forms.ValidationError(gettext("The two passwords differ."))
        return again
