"""Tables and constraints."""

from chatapp.models.accounts import ApiToken, Tenant, User
from chatapp.models.agents import Agent
from chatapp.models.conversations import Conversation, Event, Message, Run, Session
from chatapp.models.providers import ChatModel, Provider

__all__ = [
    "Agent",
    "ApiToken",
    "ChatModel",
    "Conversation",
    "Event",
    "Message",
    "Provider",
    "Run",
    "Session",
    "Tenant",
    "User",
]
