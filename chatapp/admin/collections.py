"""A tenant's collections. Those of users and conversations are not in the console, even for a superuser."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from chatapp.admin.access_fields import check_restriction, offer, ticks
from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import viewer
from chatapp.agents import versions
from chatapp.core.errors import ChatError
from chatapp.core.text import counted, shorten
from chatapp.knowledge import collections, embedding
from chatapp.models import Agent, Collection, Document, Group


class CollectionForm(ConsoleForm[Collection]):
    groups = ticks("Groups", "Create them under Groups.")
    agents = ticks("Agents", "They answer from it, but only to those who may read it.")

    class Meta:
        help_texts = {
            "description": "Tells people and agents what it holds.",
            "restricted": "Only administrators and the groups below may read it.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance._state.adding:  # The base class cannot tell: its ID is there from the start.
            self.instance.tenant_id = self.initial["tenant"] = viewer(self.request).tenant_id
            self.initial["agents"] = []
        else:
            self.initial["agents"] = list(self.instance.agents.all())
        self._offer_those_of(self.instance.tenant_id)

    def _offer_those_of(self, tenant_id: int) -> None:
        self._tenant_id = tenant_id
        for name, model in (("groups", Group), ("agents", Agent)):
            offer(self.fields[name], model.objects.filter(tenant=tenant_id))

    def clean_tenant(self) -> Any:
        self._offer_those_of(self.cleaned_data["tenant"].pk)
        return self.cleaned_data["tenant"]

    def clean_name(self) -> str:
        try:
            name = collections.checked_name(self.cleaned_data["name"])
            if self.instance._state.adding:
                collections.check_room(self._tenant_id, None)
        except ChatError as error:
            raise forms.ValidationError(error.message) from None
        others = Collection.objects.shared().filter(tenant=self._tenant_id).exclude(pk=self.instance.pk)
        if others.filter(name=name).exists():
            raise forms.ValidationError("There is already a collection of this name.")
        return name

    def clean(self) -> None:
        super().clean()
        check_restriction(self)


class CollectionAdmin(ConsoleAdmin[Collection]):
    form = CollectionForm
    list_display = ["name", "tenant", "holds", "readers", "read_by"]
    list_select_related = ["tenant"]
    list_filter = ["tenant"]
    search_fields = ["name", "description"]
    list_before_template = "admin/chatapp/collection/searched.html"
    change_form_outer_before_template = "admin/chatapp/collection/notes.html"
    fieldsets = [
        (None, {"fields": ["tenant", "name", "description"]}),
        ("Who reads it", {"fields": ["restricted", "groups", "public", "agents"]}),
    ]

    @admin.display(description="documents")
    def holds(self, collection: Any) -> str:
        listing = reverse("admin:chatapp_document_changelist", query={"collection": collection.pk})
        return format_html('<a class="link" href="{}">{}</a>', listing, _summary(collection.counts))

    @admin.display(description="open to")
    def readers(self, collection: Collection) -> str:
        names = ["Administrators", *(group.name for group in collection.groups.all())]
        if collection.restricted:
            return shorten(", ".join(names), 100)
        return "Everyone, guests too" if collection.public else "Everyone"

    @admin.display(description="agents")
    def read_by(self, collection: Collection) -> str:
        names = shorten(", ".join(agent.name for agent in collection.agents.all()), 100)
        return names or format_html('<span class="lacking">{}</span>', "None yet")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Collection]:
        return super().get_queryset(request).filter(owner=None).prefetch_related("groups", "agents")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        page = super().get_changelist_instance(request)
        counts = collections.counts(page.result_list)
        for collection in page.result_list:
            vars(collection)["counts"] = counts[collection.pk]
        return page

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"lack": embedding.lack(viewer(request).tenant_id)})

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        if shown := options.get("obj"):
            context["holds"] = _summary(collections.counts([shown])[shown.pk])
            context["lack"] = embedding.lack(shown.tenant_id)
        return super().render_change_form(request, context, *args, **options)

    def save_model(self, request: HttpRequest, obj: Collection, form: Any, change: bool) -> None:
        # Not `version`, which a worker may have raised since this row was read.
        obj.save(update_fields=["name", "description", "restricted", "public"] if change else None)
        obj.agents.set(form.cleaned_data["agents"])
        affected = {*form.initial["agents"], *form.cleaned_data["agents"]}
        versions.record(affected, "Its collections were changed", viewer(request))

    def response_post_save_add(self, request: HttpRequest, obj: Collection) -> Any:
        return redirect(reverse("admin:chatapp_document_add", query={"collection": obj.pk}))

    def also_deleted(self, rows: QuerySet[Collection]) -> dict[str, int]:
        return {"documents": Document.objects.filter(collection__in=rows).count()}

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Collection]) -> None:
        for collection in queryset:
            collections.delete(collection)


def _summary(counts: dict[str, int]) -> str:
    total = sum(counts.values())
    notable = {"being read": counts["waiting"] + counts["reading"], "failed": counts["failed"]}
    parts = [f"{count:,} {label}" for label, count in notable.items() if count]
    return ", ".join([counted(total, "document"), *parts])
