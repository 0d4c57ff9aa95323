"""The tools that a tenant's agents may name. Looking them up never connects to anything."""

from collections.abc import Iterable, Mapping, Sequence

from chatapp.core.errors import Invalid
from chatapp.engine.tool import Tool
from chatapp.models import McpServer
from chatapp.tools import registry
from chatapp.tools.mcp import headers, pool, servers
from chatapp.tools.mcp import names as mcp_names


def offered(tenant_id: int) -> Mapping[str, Tool]:
    """The registry's tools, then those of the tenant's MCP servers."""
    return _with_tools_of(McpServer.objects.filter(tenant=tenant_id))


def pick(tenant_id: int, names: Sequence[str]) -> list[Tool]:
    """Those of the named tools that exist, in order. Queries only if one could be an MCP server's."""
    tools = registry.available()
    if wanted := {server for name in names if name not in tools and (server := mcp_names.server_of(name))}:
        tools = _with_tools_of(McpServer.objects.filter(tenant=tenant_id, name__in=wanted))
    return [tools[name] for name in names if name in tools]


def check_mcp_headers(tenant_id: int, mcp_headers: object) -> dict[str, dict[str, str]]:
    """As `headers.validate`, and each server must be one that takes them. Queries only if there are any.

    With a misspelt name, the run would act with the server's stored credentials, not with the caller's.
    """
    checked = headers.validate(mcp_headers)
    rows = McpServer.objects.filter(tenant=tenant_id, name__in=checked).exclude(url="")
    if unknown := checked.keys() - set(rows.values_list("name", flat=True)):
        raise Invalid(f'mcp_headers: There is no MCP server named "{min(unknown)}" that is reached by HTTP.')
    return checked


async def close() -> None:
    """End this event loop's MCP connections and child processes. A later call opens new ones."""
    await pool.close()


def _with_tools_of(rows: Iterable[McpServer]) -> Mapping[str, Tool]:
    remote = {tool.name: tool for row in rows for tool in servers.tools(row).values()}
    return {**registry.available(), **remote}
