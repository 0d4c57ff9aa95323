"""Tables and constraints."""

from chatapp.models.accounts import ApiToken, Group, Tenant, User
from chatapp.models.agents import Agent, Membership
from chatapp.models.attachments import Attachment
from chatapp.models.conversations import Approval, Conversation, Event, Message, Run, Session
from chatapp.models.embeddings import EmbeddingFault, EmbeddingModel, Vector
from chatapp.models.feedback import Feedback
from chatapp.models.imports import Import, Origin
from chatapp.models.knowledge import Chunk, Collection, Document, Leftover
from chatapp.models.listing import Folder, ListChange
from chatapp.models.mcp import McpServer
from chatapp.models.origins import AllowedOrigin
from chatapp.models.providers import ChatModel, Provider
from chatapp.models.shares import Share
from chatapp.models.sources import Gap, Source
from chatapp.models.web import AllowedHost, SearchService

__all__ = [
    "Agent",
    "AllowedHost",
    "AllowedOrigin",
    "ApiToken",
    "Approval",
    "Attachment",
    "ChatModel",
    "Chunk",
    "Collection",
    "Conversation",
    "Document",
    "EmbeddingFault",
    "EmbeddingModel",
    "Event",
    "Feedback",
    "Folder",
    "Gap",
    "Group",
    "Import",
    "Leftover",
    "ListChange",
    "McpServer",
    "Membership",
    "Message",
    "Origin",
    "Provider",
    "Run",
    "SearchService",
    "Session",
    "Share",
    "Source",
    "Tenant",
    "User",
    "Vector",
]
