"""Lists that open as quickly with a million rows as with a few."""

from django.contrib import admin

from chatapp.admin.rights import M


class QuickLists(admin.ModelAdmin[M]):
    pass
