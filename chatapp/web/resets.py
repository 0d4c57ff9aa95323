"""A forgotten password."""

from django import forms
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy

from chatapp.accounts import attempts, mail, resets
from chatapp.core.errors import NotFound
from chatapp.web import login
from chatapp.web.entrance import NewPasswordForm, entrance, posted


class ForgotForm(forms.Form):
    who = forms.CharField(
        label=gettext_lazy("Name or e-mail address"),
        max_length=254,
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "autofocus": True}),
    )


@entrance
def forgot(request: HttpRequest) -> HttpResponse:
    if not mail.is_set_up():
        raise NotFound("This server sends no mail. Ask an administrator for a link to choose a new password.")
    form = ForgotForm(posted(request))
    if form.is_valid():
        resets.ask_by_mail(form.cleaned_data["who"], attempts.address(request))
        return redirect(f"{request.path}?sent")
    return render(request, "account/forgot.html", {"form": form, "sent": "sent" in request.GET})


@entrance
def reset(request: HttpRequest, key: str) -> HttpResponse:
    user, form = resets.find(key), NewPasswordForm(posted(request))
    if form.is_valid():
        auth.login(request, resets.complete(key, form.cleaned_data["password1"]))
        attempts.forget(login.failures_of(user.username))
        return redirect("new")
    return render(request, "account/reset.html", {"form": form, "name": user.username})
