"""Groups of users, to whom collections are opened."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest

from chatapp.admin.base import ConsoleAdmin, ConsoleForm
from chatapp.admin.rights import viewer
from chatapp.core.text import shorten
from chatapp.models import Group


class GroupForm(ConsoleForm[Group]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["members"].help_text = "Type a name to find a user."

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        tenant_id = data["tenant"].pk if "tenant" in data else self.instance.tenant_id
        others = Group.objects.filter(tenant=tenant_id).exclude(pk=self.instance.pk)
        if "name" in data and others.filter(name=data["name"]).exists():
            self.add_error("name", "There is already a group of this name.")
        if strangers := [user for user in data.get("members", ()) if user.tenant_id != tenant_id]:
            self.add_error("members", f"“{strangers[0]}” belongs to another tenant.")
        elif "members" in data and self.instance.pk and not viewer(self.request).is_superuser:
            # Staff are not shown them, and so have not taken them out.
            data["members"] = [*data["members"], *self.instance.members.filter(is_superuser=True)]


class GroupAdmin(ConsoleAdmin[Group]):
    form = GroupForm
    fields = ["tenant", "name", "members"]
    autocomplete_fields = ["members"]
    list_display = ["name", "tenant", "member_count", "reads"]
    list_select_related = ["tenant"]
    list_filter = ["tenant"]
    search_fields = ["name"]
    list_before_template = "admin/chatapp/group/notes.html"

    @admin.display(description="members", ordering="member_count")
    def member_count(self, group: Any) -> int:
        return int(group.member_count)

    @admin.display(description="collections")
    def reads(self, group: Group) -> str | None:
        return shorten(", ".join(each.name for each in group.collections.all()), 100) or None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Group]:
        rows = super().get_queryset(request).annotate(member_count=Count("members"))
        return rows.prefetch_related("collections").order_by("name")
