"""Invitations, signing up, resetting a password and single sign-on."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
