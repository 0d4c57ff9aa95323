"""`/healthz` and `/readyz`. They bypass Django, whose host check would turn away a load balancer's probe."""

from django.db import Error as DatabaseFailure

from chatapp import service
from chatapp.api import responses
from chatapp.api.responses import Receive, Scope, Send
from chatapp.core.errors import Unavailable
from chatapp.models import Tenant
from chatapp.models.transactions import borrow


async def alive(scope: Scope, receive: Receive, send: Send) -> None:
    await responses.deliver(send, responses.success({"status": "ok"}))


async def ready(scope: Scope, receive: Receive, send: Send) -> None:
    """The model is no condition: while it starts or is down, messages are still taken and kept."""
    response = responses.success({"status": "ok"})
    if not service.start().healthy:
        response = responses.failure(Unavailable("Runs are not being served."))
    try:
        await borrow(Tenant.objects.exists)
    except DatabaseFailure:
        response = responses.failure(Unavailable("The database does not answer."))
    await responses.deliver(send, response)
