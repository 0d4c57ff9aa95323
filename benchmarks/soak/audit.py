"""What users were told and shown, and what the tools noted, against what is stored at the end."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum

from benchmarks.soak.chats import Chat
from benchmarks.soak.lines import Frame


class Fault(StrEnum):
    MESSAGE_LOST = "acknowledged messages lost"
    TEXT_LOST = "shown text lost, in messages"
    TOOL_TWICE = "tools run twice"
    UNFINISHED = "runs left unfinished"
    EVENT_TWICE = "events seen twice or out of order"
    EVENT_MISSED = "events missed"
    MESSAGE_TWICE = "messages stored twice"
    UNAPPROVED = "tools run though denied"
    WRONG_END = "runs that ended wrongly"


Finding = tuple[Fault, str]
"""With where it was found."""

_ENDED = ("completed", "cancelled", "failed")
_NOTHING: Frame = {"seq": 0, "messages": [], "runs": []}


def of_chat(chat: Chat, stored: Frame | None) -> Iterator[Finding]:
    for check in (_messages, _text, _runs, _events):
        for fault, detail in check(chat, stored or _NOTHING):
            yield fault, f"{detail}, in the conversation that begins {chat.turns[0].script.prompt!r}"


def of_tools(chats: Sequence[Chat], executions: Sequence[str]) -> Iterator[Finding]:
    counts = Counter(executions)
    yield from ((Fault.TOOL_TWICE, key) for key, count in counts.items() if count > 1)
    for turn in (turn for chat in chats for turn in chat.turns):
        if turn.kind == "approval" and not turn.approves:
            [[(_, arguments)]] = turn.script.rounds
            if arguments["key"] in counts:
                yield Fault.UNAPPROVED, arguments["key"]


def has_crashed(run: Frame) -> bool:
    return bool(run["error"] and run["error"]["code"] == "crashed")


def _messages(chat: Chat, stored: Frame) -> Iterator[Finding]:
    asked = {
        m["id"]: m["content"]
        for m in stored["messages"]
        if m["role"] == "user" and not m["parent_message_id"]
    }
    for turn, receipt in zip(chat.turns, chat.receipts, strict=False):
        if asked.get(receipt["message_id"]) != turn.script.prompt:
            yield Fault.MESSAGE_LOST, turn.script.prompt
    yield from ((Fault.MESSAGE_TWICE, text) for text, count in Counter(asked.values()).items() if count > 1)


def _text(chat: Chat, stored: Frame) -> Iterator[Finding]:
    shown: defaultdict[str, str] = defaultdict(str)
    for event in chat.events:
        if event["type"] == "message_chunk":
            shown[event["message_id"]] += event["content"]
        elif event["type"] == "tool_completed":
            shown[event["message_id"]] = event["tool_output"] or event["tool_error"]
    kept = {message["id"]: message["content"] for message in stored["messages"]}
    for message_id, text in shown.items():
        if not kept.get(message_id, "").startswith(text):
            yield Fault.TEXT_LOST, f"message {message_id}"


def _runs(chat: Chat, stored: Frame) -> Iterator[Finding]:
    runs = {run["id"]: run for run in stored["runs"]}
    seen_to_end = {event["run_id"] for event in chat.events if event["type"] == "run_finished"}
    for run_id in runs.keys() | {receipt["run_id"] for receipt in chat.receipts}:
        if run_id not in seen_to_end or runs.get(run_id, {}).get("status") not in _ENDED:
            yield Fault.UNFINISHED, f"run {run_id}"
    yield from (
        (Fault.UNFINISHED, f"{t.script.prompt} was not taken") for t in chat.turns[len(chat.receipts) :]
    )

    last_words = {m["run_id"]: m["content"] for m in stored["messages"]}
    for turn, receipt in zip(chat.turns, chat.receipts, strict=False):
        if (run := runs.get(receipt["run_id"])) is None or run["status"] not in _ENDED or has_crashed(run):
            continue
        stopped = run["status"] == "cancelled" and turn.stops_after
        answered = run["status"] == "completed" and last_words.get(run["id"]) == turn.script.answer.text()
        if not (stopped or answered):
            yield Fault.WRONG_END, f"run {run['id']} is {run['status']} ({run['error']})"


def _events(chat: Chat, stored: Frame) -> Iterator[Finding]:
    seqs = [event["seq"] for event in chat.events if event["type"] != "snapshot"]
    highest = 0
    for seq in seqs:
        if seq <= highest:
            yield Fault.EVENT_TWICE, f"event {seq}"
        highest = max(highest, seq)
    yield from ((Fault.EVENT_MISSED, f"event {seq}") for seq in set(range(1, stored["seq"] + 1)) - set(seqs))
