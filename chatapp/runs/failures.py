"""Any exception as an error that a client may be shown."""

import logging

from django.db import InterfaceError, OperationalError

from chatapp.core import outages
from chatapp.core.errors import ChatError, Unavailable

logger = logging.getLogger(__name__)


def explain(failure: Exception) -> ChatError:
    if isinstance(failure, ChatError):
        return failure
    if outage := outages.cause_of(failure):
        logger.warning("The storage cannot be used: %s", failure)
        return outage
    logger.error("Unexpected failure", exc_info=failure)
    if isinstance(failure, OperationalError | InterfaceError):
        return Unavailable(outages.NO_DATABASE)
    return ChatError("Something went wrong on the server. Its log has the details.")
