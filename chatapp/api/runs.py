"""The REST routes that read, stop and resume runs."""

from dataclasses import dataclass
from typing import Annotated

from django.http import HttpResponse
from ninja import Query

from chatapp.api import waiting
from chatapp.api.responses import success
from chatapp.api.routing import Call, Routes
from chatapp.api.waiting import STARTS_A_RUN, Patience
from chatapp.events.records import RunStatus
from chatapp.runs import actions, outcomes
from chatapp.runs.outcomes import Turn
from chatapp.sockets.requests import Result, RunOptions, Verdict

route = Routes("Runs", "A run is the work of answering one message.")


class RetryRequest(Patience, RunOptions):
    pass


class ApprovalRequest(Patience, Verdict):
    pass


class ToolResultRequest(Patience, Result):
    pass


@dataclass(frozen=True)
class RunState:
    status: RunStatus


@dataclass(frozen=True, kw_only=True)
class Decision:
    approved: bool
    """The decision that stands, which is the first."""


@dataclass(frozen=True, kw_only=True)
class Delivery:
    accepted: bool
    """False if the call has a result already, or its run has ended."""


@dataclass(frozen=True, kw_only=True)
class TurnAfterDecision(Turn, Decision):
    pass


@dataclass(frozen=True, kw_only=True)
class TurnAfterDelivery(Turn, Delivery):
    pass


_NO_OPTIONS = RetryRequest()


@route("GET /runs/{run_id}", "read", "chat", gives={200: Turn, 202: Turn})
def get_run(
    request: Call,
    run_id: str,
    wait: bool = False,
    wait_seconds: Annotated[float, Query(gt=0, le=waiting.MOST_SECONDS)] = waiting.SECONDS,
) -> HttpResponse:
    """Get a run and its result

    Without `wait` the status is 200, however far the run has come.
    """
    found = outcomes.find(request.auth, run_id)
    return waiting.for_run(request, found, wait_seconds) if wait else success(outcomes.take(found).turn)


@route("POST /runs/{run_id}/cancel", "chat", gives=RunState)
def cancel_run(request: Call, run_id: str) -> HttpResponse:
    """Stop a run

    Or withdraw a message that waits its turn. A run that has ended stays as it is.
    """
    return success({"status": actions.cancel(request.auth, run_id)})


@route("POST /runs/{run_id}/steer", "chat", gives=RunState)
def steer_run(request: Call, run_id: str) -> HttpResponse:
    """Hand a waiting message to the active run

    Name the run of the message that waits. The active run reads it before its next request to the model.
    """
    return success({"status": actions.steer(request.auth, run_id)})


@route("POST /runs/{run_id}/retry", "chat", gives=STARTS_A_RUN)
def retry_run(request: Call, run_id: str, body: RetryRequest = _NO_OPTIONS) -> HttpResponse:
    """Retry a run

    A conversation's latest, if it failed or was stopped. What it wrote stays, and its tools do not run again.
    """
    receipt = actions.retry(request.auth, run_id, body.mcp_headers, body.wishes())
    return waiting.after_start(request, receipt, body)


@route(
    "POST /approvals/{tool_execution_id}",
    "chat",
    gives={200: Decision | TurnAfterDecision, 202: TurnAfterDecision},
)
def decide_approval(request: Call, tool_execution_id: str, body: ApprovalRequest) -> HttpResponse:
    """Approve or deny a tool call"""
    return _resumed(request, tool_execution_id, body)


@route(
    "POST /tool_results/{tool_execution_id}",
    "chat",
    gives={200: Delivery | TurnAfterDelivery, 202: TurnAfterDelivery},
)
def send_tool_result(request: Call, tool_execution_id: str, body: ToolResultRequest) -> HttpResponse:
    """Answer a call of your own tool

    Give `output` or `error`.
    """
    return _resumed(request, tool_execution_id, body)


def _resumed(request: Call, call_id: str, body: ApprovalRequest | ToolResultRequest) -> HttpResponse:
    reply = body.apply(request.auth, call_id)
    if not body.wait:
        return success(reply)
    return waiting.for_run(
        request, outcomes.behind(call_id), body.wait_seconds, lambda turn: reply | vars(turn)
    )
