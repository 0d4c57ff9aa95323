"""IdentityProvider."""

from chatapp.admin.base import ConsoleAdmin
from chatapp.models import IdentityProvider


class IdentityProviderAdmin(ConsoleAdmin[IdentityProvider]):
    pass
