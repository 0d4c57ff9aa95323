"""MCP servers. Of one with a command or a private address, staff may only decide what needs approval."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.views.decorators.debug import sensitive_post_parameters

from chatapp.admin import private_addresses
from chatapp.admin.base import ConsoleAdmin
from chatapp.admin.mcp_form import McpServerForm
from chatapp.admin.rights import viewer
from chatapp.core.errors import ChatError
from chatapp.core.text import counted
from chatapp.models import McpServer
from chatapp.tools.mcp import servers
from chatapp.tools.mcp.endpoint import Failure

_APPROVAL = ["needs_approval", "trusted_tools"]


class McpServerAdmin(ConsoleAdmin[McpServer]):
    form = McpServerForm
    superuser_only = ["tenant", "allow_private", "command", "environment"]
    fixed = ["tenant", "name"]
    list_display = ["name", "tenant", "reached_by", "tool_count", "approval", "listed_at"]
    list_select_related = ["tenant"]
    list_filter = ["tenant"]
    search_fields = ["name"]
    change_form_before_template = "admin/chatapp/mcpserver/test.html"

    def reached_by(self, server: McpServer) -> str:
        """Staff never see a command: its arguments may hold a secret."""
        return "A command" if server.command else server.url

    @admin.display(description="tools")
    def tool_count(self, server: McpServer) -> int:
        return len(server.tools)

    def approval(self, server: McpServer) -> str:
        if not server.needs_approval:
            return "Never asked"
        return f"{len(server.trusted_tools):,} trusted" if server.trusted_tools else "Always asked"

    def get_fieldsets(self, request: HttpRequest, obj: McpServer | None = None) -> Any:
        approval = ("Tools", {"fields": _APPROVAL if obj and obj.tools else ["needs_approval"]})
        if _is_locked(request, obj):
            return [(None, {"fields": ["name"]}), approval]
        address, command = ["url", "allow_private", "headers"], ["command", "environment"]
        if obj and obj.encrypted_secrets:
            (command if obj.command else address).append("remove_secrets")
        main = self.allowed(request, ["name", "tenant", *address, *command, "call_seconds"])
        return [(None, {"fields": main}), approval]

    def get_form(
        self, request: HttpRequest, obj: McpServer | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        form.offered = [name for _, part in self.get_fieldsets(request, obj) for name in part["fields"]]
        return form

    def has_delete_permission(self, request: HttpRequest, obj: McpServer | None = None) -> bool:
        return not _is_locked(request, obj) and super().has_delete_permission(request, obj)

    def obstacles(self, request: HttpRequest, rows: QuerySet[McpServer]) -> Iterator[str]:
        for server in rows:
            if _is_locked(request, server):
                yield f"“{server}” has a command or a private address, so it is a superuser's to delete."

    def save_model(self, request: HttpRequest, obj: McpServer, form: Any, change: bool) -> None:
        # The rest would bring back a command that a superuser withdrew at the same moment.
        obj.save(update_fields=_APPROVAL if _is_locked(request, obj) else None)
        vars(request)["saved_server"] = obj

    @method_decorator(sensitive_post_parameters("headers", "environment"))
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        private_addresses.judge(request, "url")
        response = super().changeform_view(request, *args, **kwargs)
        if "_test" in request.POST and (server := vars(request).get("saved_server")):
            self._test(request, server)
            return redirect("admin:chatapp_mcpserver_change", server.pk)
        return response

    def response_add(
        self, request: HttpRequest, obj: McpServer, post_url_continue: Any = None
    ) -> HttpResponse:
        if "_save" in request.POST:
            messages.warning(request, f"“{obj}” offers no tools until you open it and test the connection.")
        return super().response_add(request, obj, post_url_continue)

    def _test(self, request: HttpRequest, server: McpServer) -> None:
        try:
            servers.refresh(server)
        except ChatError as error:
            report = format_html("The connection failed. {}", error.message)
            if isinstance(error, Failure) and error.last_output and viewer(request).is_superuser:
                report += format_html('<samp class="mcp-output verbatim">{}</samp>', error.last_output)
            messages.error(request, report)
        else:
            count = len(server.tools)
            messages.success(request, f"Connected. It lists {counted(count, 'tool')}.")


def _is_locked(request: HttpRequest, server: McpServer | None) -> bool:
    return bool(server and server.is_privileged and not viewer(request).is_superuser)
