"""Tables and constraints."""

from chatapp.models.accounts import ApiToken, Tenant, User
from chatapp.models.agents import Agent, Membership
from chatapp.models.conversations import Approval, Conversation, Event, Message, Run, Session
from chatapp.models.providers import ChatModel, Provider

__all__ = [
    "Agent",
    "ApiToken",
    "Approval",
    "ChatModel",
    "Conversation",
    "Event",
    "Membership",
    "Message",
    "Provider",
    "Run",
    "Session",
    "Tenant",
    "User",
]
