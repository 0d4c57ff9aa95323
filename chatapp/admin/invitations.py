"""Invitation."""

from chatapp.admin.base import ConsoleAdmin
from chatapp.models import Invitation


class InvitationAdmin(ConsoleAdmin[Invitation]):
    pass
