"""Whether traces are on."""

import hashlib
import logging
from functools import cache
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings

if TYPE_CHECKING:
    from chatapp.telemetry.tracer import Tracer

logger = logging.getLogger(__name__)


@cache
def current() -> "Tracer | None":
    if not settings.TRACES_ENDPOINT:
        return None
    from chatapp.telemetry.tracer import Tracer

    try:
        return Tracer()
    except (ValueError, RuntimeError) as error:
        logger.error("Traces are off: an OTEL_ variable is wrong, which `chatapp doctor` names. %s", error)
        return None


def trace_id(run_id: UUID) -> str:
    """The same in every process that works on the run. A UUID's own fixed bits would skew the sampling."""
    return hashlib.sha256(run_id.bytes).hexdigest()[:32]
