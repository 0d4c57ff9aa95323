"""What is left of the budgets."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
