"""Every change made in the console goes into the audit record."""

from django.contrib import admin

from chatapp.admin.rights import M


class Audited(admin.ModelAdmin[M]):
    pass
