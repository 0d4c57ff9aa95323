"""Moving between a conversation's branches, and making new ones."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
