"""ShieldHit."""

from chatapp.admin.base import ConsoleAdmin
from chatapp.models import ShieldHit


class ShieldHitAdmin(ConsoleAdmin[ShieldHit]):
    pass
