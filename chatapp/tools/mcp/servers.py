"""From a server's row to its tools, and back."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from django.utils import timezone

from chatapp.core import http
from chatapp.core.errors import ChatError
from chatapp.engine.context import RunContext
from chatapp.engine.model import ToolSpec
from chatapp.engine.tool import Tool, ToolError, ToolResult
from chatapp.models import McpServer
from chatapp.models.transactions import writing
from chatapp.tools import registry
from chatapp.tools.mcp import names, pool, secrets
from chatapp.tools.mcp.endpoint import CONNECT_SECONDS, Endpoint, SessionLost


def tools(server: McpServer) -> dict[str, Tool]:
    """By the server's own names for them."""
    ours = names.assign(server.name, [entry["name"] for entry in server.tools], registry.available())
    trusted = set(server.trusted_tools)
    return {
        entry["name"]: Tool(
            ToolSpec(ours[entry["name"]], entry["description"], entry["parameters"]),
            partial(_call, server, entry["name"]),
            # Our own limits come first, as they can say which step was slow.
            timeout=server.call_seconds + 2 * CONNECT_SECONDS,
            needs_approval=server.needs_approval and entry["name"] not in trusted,
        )
        for entry in server.tools
    }


def refresh(server: McpServer) -> None:
    """Ask the server for its tools and store them, or raise `Unavailable`. Blocks: not for a transaction."""
    specs = asyncio.run(_list(_endpoint(server)))
    server.tools = [{"name": s.name, "description": s.description, "parameters": s.parameters} for s in specs]
    server.listed_at = timezone.now()
    with writing():
        unmoved = McpServer.objects.filter(pk=server.pk, url=server.url, command=server.command)
        unmoved.update(tools=server.tools, listed_at=server.listed_at)


async def _list(endpoint: Endpoint) -> list[ToolSpec]:
    try:
        async with pool.borrow(endpoint, owner=None) as client:
            return await client.list_tools()
    finally:
        await pool.close()
        await http.close_sessions()


async def _call(
    server: McpServer, tool: str, arguments: Mapping[str, Any], context: RunContext
) -> ToolResult:
    async def attempt() -> ToolResult:
        async with pool.borrow(endpoint, owner) as client:
            return await client.call(tool, arguments, server.call_seconds)

    try:
        endpoint = _endpoint(server)
        owner: object = (server.pk, context.user_id, context.user, context.is_eval)
        if server.url and (own := context.mcp_headers.get(server.name)):
            endpoint, owner = _with_headers(endpoint, own), None
        try:
            return await attempt()
        except SessionLost:
            return await attempt()
    except ChatError as error:
        raise ToolError(f'The MCP server "{server.name}" failed. {error}') from None


def _endpoint(server: McpServer) -> Endpoint:
    return Endpoint(
        server.url, server.allow_private, server.command, secrets.unseal(server.encrypted_secrets)
    )


def _with_headers(endpoint: Endpoint, own: Mapping[str, str]) -> Endpoint:
    for name, value in own.items():
        secrets.check_header(name, value)
    headers = {name.lower(): value for name, value in (*endpoint.secrets.items(), *own.items())}
    return replace(endpoint, secrets=headers)
