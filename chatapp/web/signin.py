"""The ways in: a password, an invitation, signing up, a reset link and single sign-on."""

from django.urls import path

from chatapp.web import joining, login, oidc, resets

urlpatterns = [
    path("accounts/login/", login.SignIn.as_view(), name="account_login"),
    path("accounts/invitation/<key>/", joining.invitation, name="invitation"),
    path("accounts/signup/", joining.sign_up, name="sign_up"),
    path("accounts/signup/<slug:slug>/", joining.sign_up, name="sign_up"),
    path("accounts/password/reset/", resets.forgot, name="forgot_password"),
    path("accounts/password/reset/<key>/", resets.reset, name="reset_password"),
    path("accounts/oidc/<slug:key>/", oidc.start, name="oidc_start"),
    path("accounts/oidc/<slug:key>/callback/", oidc.callback, name="oidc_callback"),
    path("accounts/oidc/<slug:key>/connect/", oidc.connect, name="oidc_connect"),
]
