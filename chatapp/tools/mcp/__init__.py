"""Tools on MCP servers. The SDK is large, so only `client` and what it imports may load it."""
