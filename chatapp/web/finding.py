"""Searching all of one's messages."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
