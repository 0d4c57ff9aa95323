"""Any exception as an error that a client may be shown."""

import logging

from django.db import InterfaceError, OperationalError

from chatapp.core.errors import ChatError, Unavailable

logger = logging.getLogger(__name__)


def explain(failure: Exception) -> ChatError:
    if isinstance(failure, ChatError):
        return failure
    logger.error("Unexpected failure", exc_info=failure)
    if isinstance(failure, OperationalError | InterfaceError):
        return Unavailable("The server cannot use its database right now. Try again in a moment.")
    return ChatError("Something went wrong on the server. Its log has the details.")
