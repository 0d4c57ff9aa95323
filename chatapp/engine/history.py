"""The one place where stored messages become a history that a model accepts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from chatapp.engine import tokens
from chatapp.engine.messages import AssistantMessage, Message, ToolMessage, UserMessage
from chatapp.engine.model import Reply

History = list[UserMessage | Reply]

_NO_RESULT = "This call was stopped before it returned a result."
_CUT = "\n[The rest was cut to fit the model's context.]"
_SHORTEST_RESULT = 200


def repair(messages: Sequence[Message]) -> History:
    """Start with a user's message, give every call a result, and leave out empty and abandoned replies."""
    steps = [list(step) for _, step in groupby(messages, _step_of)]
    history: History = []
    for index, step in enumerate(steps):
        if isinstance(step[0], UserMessage):
            history.append(step[0])
            continue
        ends_turn = index + 1 < len(steps) and isinstance(steps[index + 1][0], UserMessage)
        said = [m for m in step if isinstance(m, AssistantMessage) and _stands(m, ends_turn)]
        calls = tuple(_with_result(m) for m in step if isinstance(m, ToolMessage))
        reply = Reply("".join(m.content for m in said), "".join(m.thinking for m in said), calls)
        if history and (reply.content.strip() or calls):
            history.append(reply)
    return history


def fit(history: History, budget: int) -> History:
    """Drop the oldest turns whole, then shorten the last turn's tool results, down to `budget` tokens.

    The last question is never cut. The estimate is rough, so the model is left to say that it is too long.
    """
    starts = [index for index, item in enumerate(history) if isinstance(item, UserMessage)]
    if not starts:
        return history
    start = starts.pop()
    size = tokens.in_history(history[start:])
    if size > budget:
        return _shorten_results(history[start:], budget)
    for earlier in reversed(starts):
        size += tokens.in_history(history[earlier:start])
        if size > budget:
            break
        start = earlier
    return history[start:]


def _step_of(message: Message) -> object:
    return message.id if isinstance(message, UserMessage) else message.step_id


def _stands(message: AssistantMessage, ends_turn: bool) -> bool:
    """Half-written text counts only if the user took it as the answer and went on."""
    return message.status == "complete" or (ends_turn and message.status in ("cancelled", "failed"))


def _with_result(call: ToolMessage) -> ToolMessage:
    return (
        call if call.status in ("success", "failed") else replace(call, status="failed", content=_NO_RESULT)
    )


def _shorten_results(turn: History, budget: int) -> History:
    length = max((len(c.content) for r in turn if isinstance(r, Reply) for c in r.calls), default=0)
    shortened = turn
    while length > _SHORTEST_RESULT and tokens.in_history(shortened) > budget:
        length = max(length * 3 // 4, _SHORTEST_RESULT)
        shortened = [
            replace(item, calls=tuple(_cut(call, length) for call in item.calls))
            if isinstance(item, Reply)
            else item
            for item in turn
        ]
    return shortened


def _cut(call: ToolMessage, length: int) -> ToolMessage:
    if len(call.content) <= length + len(_CUT):
        return call
    return replace(call, content=call.content[:length] + _CUT, truncated=True)
