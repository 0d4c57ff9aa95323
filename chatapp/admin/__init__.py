"""The staff console."""

from django.contrib import admin

from chatapp.models import Provider

admin.site.register(Provider)
