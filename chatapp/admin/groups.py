"""Groups of users, and the agents, models and collections that they open to them."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, Prefetch, Q, QuerySet, Subquery
from django.http import HttpRequest

from chatapp.admin.access_fields import offer, ticks
from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import viewer
from chatapp.agents import versions
from chatapp.core.text import shorten
from chatapp.models import Agent, ChatModel, Collection, Group

GRANTS = ("agents", "chat_models", "collections")


class GroupForm(ConsoleForm[Group]):
    agents = ticks("Agents", "")
    chat_models = ticks("Models", "")
    collections = ticks("Collections", "")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["members"].help_text = "Type a name to find a user."
        self._offer_those_of(self.instance.tenant_id)
        for name in GRANTS:
            field: Any = self.fields[name]
            self.initial[name] = list(field.queryset.filter(groups=self.instance)) if self.instance.pk else []
            if not field.queryset.exists():
                field.help_text = "None is restricted. Switch on “Restricted” on the page of one first."
        models: Any = self.fields["chat_models"]
        models.label_from_instance = lambda model: f"{model} ({model.provider})"

    def _offer_those_of(self, tenant_id: int) -> None:
        """A shared model is a superuser's to grant, or a tenant could help itself to it."""
        providers = Q(provider__tenant=tenant_id)
        if viewer(self.request).is_superuser:
            providers |= Q(provider__tenant=None)
        models = ChatModel.objects.filter(providers, restricted=True).select_related("provider")
        offer(self.fields["chat_models"], models)
        offer(self.fields["agents"], Agent.objects.filter(tenant=tenant_id, restricted=True))
        offer(
            self.fields["collections"], Collection.objects.shared().filter(tenant=tenant_id, restricted=True)
        )

    def clean_tenant(self) -> Any:
        self._offer_those_of(self.cleaned_data["tenant"].pk)
        return self.cleaned_data["tenant"]

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        tenant_id = data["tenant"].pk if "tenant" in data else self.instance.tenant_id
        others = Group.objects.filter(tenant=tenant_id).exclude(pk=self.instance.pk)
        if "name" in data and others.filter(name=data["name"]).exists():
            self.add_error("name", "There is already a group of this name.")
        if strangers := [user for user in data.get("members", ()) if user.tenant_id != tenant_id]:
            self.add_error("members", f"“{strangers[0]}” belongs to another tenant.")
        elif visitors := [user for user in data.get("members", ()) if user.is_guest]:
            self.add_error("members", f"“{visitors[0]}” is a guest, and guests get only what is public.")
        elif "members" in data and self.instance.pk and not viewer(self.request).is_superuser:
            # Staff are not shown them, and so have not taken them out.
            data["members"] = [*data["members"], *self.instance.members.filter(is_superuser=True)]

    def save_grants(self) -> None:
        """What the form did not offer stays as it is."""
        for name in GRANTS:
            field: Any = self.fields[name]
            granted, ticked = getattr(self.instance, name), self.cleaned_data[name]
            granted.remove(*(row for row in field.queryset.filter(groups=self.instance) if row not in ticked))
            granted.add(*ticked)


class GroupAdmin(ConsoleAdmin[Group]):
    form = GroupForm
    readonly_fields = ["shared_models"]
    autocomplete_fields = ["members"]
    list_display = ["name", "tenant", "member_count", "opens"]
    list_select_related = ["tenant"]
    list_filter = ["tenant"]
    search_fields = ["name"]
    list_before_template = "admin/chatapp/group/notes.html"

    @admin.display(description="members", ordering="member_count")
    def member_count(self, group: Any) -> int:
        return int(group.member_count or 0)

    @admin.display(description="grants")
    def opens(self, group: Group) -> str | None:
        names = (row.name for grant in GRANTS for row in getattr(group, grant).all() if row.restricted)
        return shorten(", ".join(names), 100) or None

    @admin.display(description="Shared models, granted by a superuser")
    def shared_models(self, group: Group) -> str:
        return ", ".join(_shared_models(group))

    def get_fieldsets(self, request: HttpRequest, obj: Group | None = None) -> Any:
        fixed = ["shared_models"] if obj and not viewer(request).is_superuser and _shared_models(obj) else []
        return [
            (None, {"fields": self.allowed(request, ["tenant", "name", "members"])}),
            ("What it grants", {"fields": [*GRANTS, *fixed]}),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Group]:
        seats: QuerySet[Any] = Group.members.through.objects.filter(group=OuterRef("pk"))
        if not viewer(request).is_superuser:
            seats = seats.filter(user__is_superuser=False)
        count = Subquery(seats.values("group").annotate(count=Count("pk")).values("count"))
        agents = Prefetch("agents", Agent.objects.only("name", "restricted"))
        rows = super().get_queryset(request).annotate(member_count=count)
        return rows.prefetch_related(agents, "chat_models", "collections").order_by("name")

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        form.save_grants()
        regrouped = {*form.initial["agents"], *form.cleaned_data["agents"]}
        versions.record(regrouped, "Its groups were changed", viewer(request))
        super().save_related(request, form, formsets, change)


def _shared_models(group: Group) -> list[str]:
    return [model.name for model in group.chat_models.filter(provider__tenant=None, restricted=True)]
