"""Invitations, signing up, resetting a password and single sign-on."""

from django.urls import path

from chatapp.web import joining

urlpatterns = [
    path("accounts/invitation/<key>/", joining.invitation, name="invitation"),
    path("accounts/signup/", joining.sign_up, name="sign_up"),
    path("accounts/signup/<slug:slug>/", joining.sign_up, name="sign_up"),
]
