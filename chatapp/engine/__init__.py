"""Agents and their tool loop. The engine yields events, stores nothing and imports no Django."""

from chatapp.engine.agent import ChatAgent
from chatapp.engine.context import RunContext
from chatapp.engine.messages import AssistantMessage, Message, ToolMessage, UserMessage
from chatapp.engine.model import Model, ModelError, Parameters
from chatapp.engine.tool import Tool, ToolError, ToolResult, tool

__all__ = [
    "AssistantMessage",
    "ChatAgent",
    "Message",
    "Model",
    "ModelError",
    "Parameters",
    "RunContext",
    "Tool",
    "ToolError",
    "ToolMessage",
    "ToolResult",
    "UserMessage",
    "tool",
]
