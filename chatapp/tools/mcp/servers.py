"""From a server's row to its tools, and back."""

import asyncio
import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from django.db import connection
from django.utils import timezone

from chatapp.core import http
from chatapp.core.errors import ChatError, RateLimited, Unavailable
from chatapp.engine.context import RunContext
from chatapp.engine.model import ToolSpec
from chatapp.engine.tool import Tool, ToolError, ToolResult
from chatapp.models import McpServer
from chatapp.models.transactions import writing
from chatapp.tools import registry
from chatapp.tools.mcp import headers, mask, names, pool, secrets
from chatapp.tools.mcp.endpoint import CONNECT_SECONDS, Endpoint, SessionLost

LISTINGS_AT_ONCE = 4

_listings = threading.BoundedSemaphore(LISTINGS_AT_ONCE)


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
    """Ask the server for its tools and store them, or raise a `ChatError`. Blocks: not for a transaction."""
    if not _listings.acquire(blocking=False):
        raise RateLimited(f"{LISTINGS_AT_ONCE} connections are being tested already. Try again shortly.")
    try:
        if not connection.in_atomic_block:
            connection.close()  # The server may take a minute, and the runs share few connections.
        specs = asyncio.run(_list(_endpoint(server)))
    finally:
        _listings.release()
    server.tools = [{"name": s.name, "description": s.description, "parameters": s.parameters} for s in specs]
    server.listed_at = timezone.now()
    with writing():
        unmoved = McpServer.objects.filter(pk=server.pk, url=server.url, command=server.command)
        if not (row := unmoved.select_for_update().first()):
            raise Unavailable("It was changed or deleted during the test.")
        # The form could not show the trust in a tool that is gone, and its name may return as another's.
        listed = {spec.name for spec in specs}
        server.trusted_tools = [name for name in row.trusted_tools if name in listed]
        server.save(update_fields=["tools", "listed_at", "trusted_tools"])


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
            # A connection that is not kept cannot carry them into another run.
            endpoint, owner = _with_headers(endpoint, own), None
        try:
            return await attempt()
        except SessionLost:
            return await attempt()
    except ChatError as error:
        raise ToolError(f'The MCP server "{server.name}" failed. {error}') from None


def _endpoint(server: McpServer) -> Endpoint:
    stored = secrets.unseal(server.encrypted_secrets)
    hidden = frozenset(mask.confidential(stored))
    if server.url:
        stored = headers.check(stored)
    return Endpoint(server.url, server.allow_private, server.command, stored, hidden)


def _with_headers(endpoint: Endpoint, own: Mapping[str, str]) -> Endpoint:
    own = headers.check(own)
    return replace(endpoint, secrets={**endpoint.secrets, **own}, hidden=endpoint.hidden.union(own.values()))
