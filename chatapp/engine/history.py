"""The one place where stored messages become a history that a model accepts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from chatapp.engine import attachments, tokens
from chatapp.engine.messages import (
    CORRECTION,
    COUNCIL_RESULT,
    COUNCIL_TURN,
    AssistantMessage,
    Message,
    ToolMessage,
    UserMessage,
)
from chatapp.engine.model import Reply

History = list[UserMessage | Reply]

_NO_RESULT = "This call was stopped before it returned a result."
_CUT = "\n[The rest was cut to fit the model's context.]"
_GO_ON = (
    "Your answer was cut off. Go on from exactly where it stops, even in mid-word or inside a code block. "
    "Repeat nothing, and add no introduction."
)
_SHORTEST_RESULT = 200
_UNCALLED = (CORRECTION, COUNCIL_TURN, COUNCIL_RESULT)


def repair(messages: Sequence[Message]) -> History:
    """Start with a user's message, give every call a result, and leave out empty and abandoned replies.

    No model called for a correction, so it is put in the user's mouth. Of a council only the answer remains.
    An answer that was cut off and its continuation become one.
    """
    steps = [list(step) for _, step in groupby(messages, _step_of)]
    history: History = []
    cut: Reply | None = None
    for index, step in enumerate(steps):
        if isinstance(step[0], UserMessage):
            history.append(attachments.spelt_out(step[0]))
            continue
        ends_turn = index + 1 < len(steps) and begins_turn(steps[index + 1][0])
        said = [m for m in step if isinstance(m, AssistantMessage) and _stands(m, ends_turn)]
        tools = [m for m in step if isinstance(m, ToolMessage)]
        calls = tuple(with_result(call) for call in tools if call.name not in _UNCALLED)
        memo = "".join(m.memo for m in said) + "".join(call.memo for call in calls)
        reply = Reply("".join(m.content for m in said), "".join(m.thinking for m in said), calls, memo)
        if history and (reply.content.strip() or calls):
            if history[-1] is cut:
                reply = replace(reply, content=history.pop().content + reply.content, memo="")
            history.append(reply)
            cut = reply if not calls and said[-1].truncated else None
        if history:
            history += [UserMessage(m.content, m.id, steered=True) for m in tools if m.name == CORRECTION]
    return history


def begins_turn(item: Message | Reply) -> bool:
    return isinstance(item, UserMessage) and not item.steered


def with_brief(history: History, brief: str, passages: str = "") -> History:
    """Add to the last question. Some models refuse two messages of the user's in a row."""
    if brief or passages:
        for index, item in reversed(list(enumerate(history))):
            if begins_turn(item):
                question = f"{passages}\n\nThe question: {item.content}" if passages else item.content
                briefed = replace(item, content=f"{question}\n\n{brief}" if brief else question)
                return [*history[:index], briefed, *history[index + 1 :]]
    return history


def asking_for_the_rest(history: History) -> History:
    """If it ends with an answer, that was cut off. Few servers can go on from it without being asked."""
    match history:
        case [*_, Reply(calls=())]:
            return [*history, UserMessage(_GO_ON, steered=True)]
    return history


def with_summary(history: History, summary: str) -> History:
    """Not in the instructions: a summary repeats what pages and tools said, and must not gain authority."""
    if not (summary and history):
        return history
    preface = f"[A summary of the earlier conversation:\n{summary}]\n\n"
    return [replace(history[0], content=preface + history[0].content), *history[1:]]


def fit(history: History, budget: int) -> History:
    """Drop the oldest turns whole, then shorten the last turn's tool results, down to `budget` tokens.

    The last question is never cut. The estimate is rough, so the model is left to say that it is too long.
    """
    starts = [index for index, item in enumerate(history) if begins_turn(item)]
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


def with_result(call: ToolMessage) -> ToolMessage:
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
