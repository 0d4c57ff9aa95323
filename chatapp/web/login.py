"""Signing in by password. The form is allauth's, and the limits on it are ours."""

import re
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import LoginForm
from allauth.account.views import LoginView
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from chatapp.accounts import attempts, mail
from chatapp.accounts.oidc import providers
from chatapp.core.errors import RateLimited
from chatapp.models import Tenant, User
from chatapp.web.entrance import with_status

TRIES = attempts.Limit("sign-ins by address", 30, 60)
FAILURES_BY_ADDRESS = attempts.Limit("failed sign-ins by address", 10, 60)
FAILURES_BY_NAME = attempts.Limit("failed sign-ins by name", 5, 300)
TENANT_COOKIE = "tenant"


def failures_of(name: str) -> attempts.Count:
    return FAILURES_BY_NAME.of(User.normalize_username(name).casefold())


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_safe_url(self, url: str) -> bool:
        try:
            return bool(super().is_safe_url(url))
        except ValueError:  # allauth takes it on trust that `next` can be parsed.
            return False


class SignInForm(LoginForm):  # type: ignore[misc]
    refusal: RateLimited | None = None

    def clean(self) -> Any:
        if self.errors:
            return self.cleaned_data
        address, name = attempts.address(self.request), self.cleaned_data["login"]
        try:
            _, *failures = attempts.take(
                TRIES.of(address), FAILURES_BY_ADDRESS.of(address), failures_of(name)
            )
        except RateLimited as refusal:
            self.refusal = refusal
            raise forms.ValidationError(refusal.message) from None
        cleaned = super().clean()
        attempts.give_back(failures)
        return cleaned


class SignIn(LoginView):  # type: ignore[misc]
    form_class = SignInForm

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if isinstance(request.user, User) and not request.user.is_guest:
            return redirect(self.get_authenticated_redirect_url())
        response: HttpResponse = super().get(request, *args, **kwargs)
        return response

    def form_invalid(self, form: SignInForm) -> HttpResponse:
        return with_status(super().form_invalid(form), form.refusal)

    def get_context_data(self, **kwargs: Any) -> Any:
        asked = self.request.GET.get("tenant") or self.request.COOKIES.get(TENANT_COOKIE, "")
        slug = asked if re.fullmatch(r"[\w-]{1,50}", asked, re.ASCII) else Tenant.DEFAULT
        return super().get_context_data(**kwargs) | {
            "slug": slug,
            "providers": providers.on_page_of(slug),
            "open_signup": Tenant.objects.filter(slug=slug, open_signup=True).exists(),
            "mails": mail.is_set_up(),
        }
