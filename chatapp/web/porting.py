"""Imports, exports and forks."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
