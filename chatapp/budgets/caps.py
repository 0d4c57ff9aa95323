"""How much output a call asks a budget for, and how its vendor is told what it got."""

import re
from dataclasses import dataclass, replace

from chatapp.budgets.standing import LEAST_OUTPUT
from chatapp.engine import compaction
from chatapp.engine.model import ModelError, Purpose, Request
from chatapp.models import ChatModel

USUAL = 4096
"""Every vendor takes this much, and the engine leaves room for it in the context."""
THINKING = 16_384
MOST = 32_768
SHARE = 16
_IN_PARAMS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "n_predict")
_ABOUT_THE_CAP = re.compile(r"max\w*[ _]?tokens|(completion|output) tokens", re.IGNORECASE)

takes_only_the_usual: set[int] = set()
"""The models that have refused more, by id."""


@dataclass(frozen=True)
class Wish:
    least: int
    """With less, the call is refused."""
    usual: int
    """It waits for this much, or for all that is left."""
    most: int
    unbounded: int | None = None
    """For a call with no cap of its own: all that its model could write."""

    def within(self, free: int) -> int:
        """Beyond the usual it takes only a share, so that other calls can run beside it."""
        share = free // SHARE
        if self.unbounded is not None and share >= self.unbounded:
            return self.unbounded
        return min(max(self.usual, min(share, self.most)), free)


def wish(request: Request, purpose: Purpose, row: ChatModel, context: int, input_tokens: int) -> Wish:
    # A summary that is cut short would lose the rest of the conversation for good.
    least = compaction.summary_tokens(context) if purpose == "summary" else LEAST_OUTPUT
    if own := _own(request):
        return Wish(min(least, own), own, own)
    most = max(min(USUAL if row.pk in takes_only_the_usual else MOST, context // 4), least)
    thinks = row.thinking not in (ChatModel.Thinking.DEFAULT, ChatModel.Thinking.NONE)
    return Wish(least, min(THINKING if thinks else USUAL, most), most, max(context - input_tokens, most + 1))


def applied(request: Request, cap: int) -> Request:
    """An agent's `params` go to the vendor as they are, and would otherwise lift the cap."""
    parameters = request.parameters
    if (own := _own(request)) and own <= cap:
        return request
    if named := [key for key in _IN_PARAMS if key in parameters.extra]:
        parameters = replace(parameters, extra={**parameters.extra, **dict.fromkeys(named, cap)})
        if parameters.max_tokens is None:  # Vendors refuse the cap under two names.
            return replace(request, parameters=parameters)
    return replace(request, parameters=replace(parameters, max_tokens=cap))


def was_too_high(asked: Request, sent: Request, error: ModelError) -> bool:
    """Whether a vendor has refused a cap that the agent never asked for."""
    ours = not _own(asked) and (_own(sent) or 0) > USUAL
    return ours and not error.retryable and bool(_ABOUT_THE_CAP.search(error.message))


def _own(request: Request) -> int | None:
    parameters = request.parameters
    given = [parameters.extra[key] for key in _IN_PARAMS if key in parameters.extra]
    if not all(isinstance(cap, int) and 0 < cap < 2**31 for cap in given):
        return None
    return max(filter(None, [parameters.max_tokens, *given]), default=None)
