"""A conversation that staff have locked. Its owner may read it, but neither go on with it nor remove it."""

from django.utils.translation import gettext as _

from chatapp.core.errors import Forbidden
from chatapp.models import Conversation


def check(*conversations: Conversation) -> None:
    if any(conversation.locked_at for conversation in conversations):
        raise Forbidden(_("Staff have locked this conversation. It cannot be continued, copied or deleted."))
