"""Agents, teams and councils. The engine reports events, stores nothing and imports no Django."""

from chatapp.engine.agent import ChatAgent
from chatapp.engine.citations import Passage
from chatapp.engine.context import RunContext
from chatapp.engine.council import Council
from chatapp.engine.grounding import Found
from chatapp.engine.messages import (
    AssistantMessage,
    Attachment,
    Decision,
    Image,
    Message,
    ToolMessage,
    UserMessage,
)
from chatapp.engine.model import Model, ModelError, Parameters
from chatapp.engine.team import Team
from chatapp.engine.tool import Tool, ToolError, ToolResult, tool
from chatapp.engine.toolless import Toolless
from chatapp.engine.topic import Topic

__all__ = [
    "AssistantMessage",
    "Attachment",
    "ChatAgent",
    "Council",
    "Decision",
    "Found",
    "Image",
    "Message",
    "Model",
    "ModelError",
    "Parameters",
    "Passage",
    "RunContext",
    "Team",
    "Tool",
    "ToolError",
    "ToolMessage",
    "ToolResult",
    "Toolless",
    "Topic",
    "UserMessage",
    "tool",
]
