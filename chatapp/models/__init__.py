"""Tables and constraints."""

from chatapp.models.accounts import ApiToken, Group, Tenant, User
from chatapp.models.agents import Agent, Membership
from chatapp.models.attachments import Attachment
from chatapp.models.audit import AuditEntry
from chatapp.models.budgets import Budget
from chatapp.models.conversations import Approval, Conversation, Event, Message, Run, Session
from chatapp.models.embeddings import EmbeddingFault, EmbeddingModel, Vector
from chatapp.models.evaluation import Case, CaseResult, CaseSet, Evaluation
from chatapp.models.feedback import Feedback
from chatapp.models.figures import DailyFigure
from chatapp.models.imports import Import, Origin
from chatapp.models.inspection import SentRequest
from chatapp.models.key_marks import KeyMark
from chatapp.models.knowledge import Chunk, Collection, Document, Leftover
from chatapp.models.ledger import ModelCall
from chatapp.models.listing import Folder, ListChange
from chatapp.models.mcp import McpServer
from chatapp.models.origins import AllowedOrigin
from chatapp.models.providers import ChatModel, Provider
from chatapp.models.shares import Share
from chatapp.models.shields import ShieldHit
from chatapp.models.signin import IdentityProvider, Invitation
from chatapp.models.sources import Gap, Source
from chatapp.models.versions import AgentVersion
from chatapp.models.web import AllowedHost, SearchService

__all__ = [
    "Agent",
    "AgentVersion",
    "AllowedHost",
    "AllowedOrigin",
    "ApiToken",
    "Approval",
    "Attachment",
    "AuditEntry",
    "Budget",
    "Case",
    "CaseResult",
    "CaseSet",
    "ChatModel",
    "Chunk",
    "Collection",
    "Conversation",
    "DailyFigure",
    "Document",
    "EmbeddingFault",
    "EmbeddingModel",
    "Evaluation",
    "Event",
    "Feedback",
    "Folder",
    "Gap",
    "Group",
    "IdentityProvider",
    "Import",
    "Invitation",
    "KeyMark",
    "Leftover",
    "ListChange",
    "McpServer",
    "Membership",
    "Message",
    "ModelCall",
    "Origin",
    "Provider",
    "Run",
    "SearchService",
    "SentRequest",
    "Session",
    "Share",
    "ShieldHit",
    "Source",
    "Tenant",
    "User",
    "Vector",
]
