"""Keeps what was sent to a model, for staff who inspect a run."""

from chatapp.budgets.metering import Call
from chatapp.engine.model import Request
from chatapp.events.journal import Writer


class Keeper:
    """For one attempt."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def keep(self, call: Call, request: Request) -> None:
        pass
