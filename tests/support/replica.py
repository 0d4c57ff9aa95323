"""An integrator's copy of a conversation, kept from a snapshot and events by the documented rules alone."""

import copy

_BLANK = (
    dict.fromkeys(
        ["phase", "tool_name", "tool_execution_id", "tool_arguments", "tool_status", "duration_ms", "output"]
    )
    | {"steered": False, "images": [], "citations": [], "attachments": []}
    | {"content": "", "thinking": "", "truncated": False, "status": "streaming"}
)


class Replica:
    def __init__(self, snapshot):
        self.state = copy.deepcopy(snapshot)

    def apply(self, *events):
        for event in events:
            if event["type"] == "snapshot":
                self.state = copy.deepcopy(event["conversation"])
                continue
            assert event["seq"] == self.state["seq"] + 1, "an event is missing or came twice"
            self.state["seq"] = event["seq"]
            getattr(self, f"_{event['type']}")(event)
        return self.state

    def _message_queued(self, event):
        self._ensure_run(event["run_id"], event["message"]["id"])
        self.state["messages"].append(dict(event["message"]))

    def _message_complete(self, event):
        message, messages = dict(event["message"]), self.state["messages"]
        if message["role"] == "assistant":
            streamed = self._message(message["id"])
            assert (streamed["content"], streamed["thinking"]) == (message["content"], message["thinking"])
            streamed.update(message)
            return
        messages[:] = [m for m in messages if m["id"] != message["id"]]
        if message["status"] == "cancelled":
            self.state["runs"] = [run for run in self.state["runs"] if run["id"] != event["run_id"]]
        else:
            self._ensure_run(event["run_id"], message["id"])
            self._place(message)

    def _message_chunk(self, event, field="content"):
        if event["opens"]:
            self._open(event, role="assistant", phase=event["phase"])
        self._message(event["message_id"])[field] += event["content"]

    def _thinking_chunk(self, event):
        self._message_chunk(event, "thinking")

    def _tool_started(self, event):
        call = {name: event[name] for name in ("tool_name", "tool_execution_id", "tool_arguments")}
        self._open(event, role="tool", tool_status="running", **call)

    def _tool_completed(self, event):
        message = self._message(event["message_id"])
        assert message["tool_status"] in ("waiting", "running"), "a call ended twice"
        assert message["id"] not in [a["tool_execution_id"] for a in self.state["approvals"]]
        self._client_tool_answered(event)
        message.update(
            status="cancelled" if event["cancelled"] else "complete",
            tool_status=event["status"],
            content=event["tool_output"] if event["status"] == "success" else event["tool_error"],
            truncated=event["truncated"],
            duration_ms=event["duration_ms"],
            output=event["output"],
            images=event["images"],
        )

    def _approval_requested(self, event, kind="approvals"):
        self._message(event["tool_execution_id"])["tool_status"] = "waiting"
        fields = "tool_execution_id", "run_id", "tool_name", "tool_arguments", "expires_at"
        self.state[kind].append({name: event[name] for name in fields})

    def _approval_resolved(self, event):
        approvals = self.state["approvals"]
        [approval] = [a for a in approvals if a["tool_execution_id"] == event["tool_execution_id"]]
        approvals.remove(approval)

    def _client_tool_requested(self, event):
        self._approval_requested(event, "client_calls")

    def _client_tool_answered(self, event):
        calls = self.state["client_calls"]
        calls[:] = [call for call in calls if call["tool_execution_id"] != event["tool_execution_id"]]

    def _tool_running(self, event):
        self._message(event["tool_execution_id"])["tool_status"] = "running"

    def _run_queued(self, event):
        self._ensure_run(event["run_id"], event["question_id"])

    def _run_started(self, event):
        if event["parent_run_id"]:
            self._ensure_run(event["run_id"], event["parent_message_id"])
            self._run(event)["parent_run_id"] = event["parent_run_id"]
        assert self._run(event)["status"] == "queued", "a run started twice"
        self._run(event).update(
            status="running", agent=event["agent"], model=event["model"], started_at=event["started_at"]
        )

    def _run_notice(self, event):
        self._run(event)["notice"] = event["message"]

    def _run_waiting(self, event):
        self._run(event)["status"] = "waiting"

    def _run_resumed(self, event):
        self._run(event)["status"] = "running"

    def _run_steering(self, event):
        self._run(event)["steering"] = True

    def _run_fallback(self, event):
        self._run(event)["fallback_model"] = event["model"]

    def _history_compacted(self, event):
        self.state["summary"] = event["summary"]

    def _sources_retrieved(self, event):
        order = [message["id"] for message in self.state["messages"]]
        self.state["sources"] += event["sources"]
        self.state["sources"].sort(key=lambda source: (order.index(source["question_id"]), source["number"]))

    def _attachments_updated(self, event):
        for message in self.state["messages"]:
            if message["id"] == event["message_id"]:
                message["attachments"] = event["attachments"]

    def _run_deflected(self, event):
        pass

    def _run_finished(self, event):
        if run := self._run(event):
            assert run["finished_seq"] is None, "a run finished twice"
            run.update({name: event[name] for name in ("status", "error", "usage", "finished_at")})
            run.update(notice=None, finished_seq=event["seq"])

    def _conversation_updated(self, event):
        self.state["locked"] = event["locked"]
        self.state.update(
            {
                name: event[name]
                for name in ("title", "agent", "model", "instructions", "archived", "always_approved")
            }
        )

    def _history_cleared(self, event):
        self.state["cleared_after"].append(event["after_message_id"])
        self.state["summary"] = None

    def _feedback_changed(self, event):
        given = {each["message_id"]: each for each in self.state["feedback"]}
        given[event["message_id"]] = event["feedback"]
        self.state["feedback"] = [given[m["id"]] for m in self.state["messages"] if given.get(m["id"])]

    def _branch_changed(self, event):
        state, after = self.state, event["after_message_id"]
        ids = [message["id"] for message in state["messages"]]
        kept = []
        if after in ids:
            asks = [m["role"] == "user" and not m["steered"] for m in state["messages"]]
            kept = ids[: asks.index(True, ids.index(after) + 1)]
        state["messages"] = state["messages"][: len(kept)]
        for name in ("runs", "sources"):
            state[name] = [each for each in state[name] if each["question_id"] in kept]
        state["versions"] = [v for v in state["versions"] if set(v["message_ids"]) & set(kept)]
        state["cleared_after"] = [each for each in state["cleared_after"] if each in kept]
        state["feedback"] = [each for each in state["feedback"] if each["message_id"] in kept]
        for name in ("messages", "runs", "sources", "versions", "cleared_after", "feedback"):
            state[name] += copy.deepcopy(event[name])
        state.update(summary=event["summary"], branched_seq=event["seq"])
        state["has_more"] = any(message["previous_id"] for message in state["messages"][:1])
        state["before"] = state["messages"][0]["id"] if state["has_more"] else None

    def _open(self, event, **fields):
        shared = {name: event[name] for name in ("run_id", "source", "member_name", "parent_message_id")}
        self._place(_BLANK | shared | event["opens"] | fields | {"id": event["message_id"]})

    def _place(self, message):
        messages = self.state["messages"]
        place = sum(m["status"] != "queued" for m in messages)
        before = [m for m in messages[:place] if m["parent_message_id"] == message["parent_message_id"]]
        assert message["previous_id"] == (before[-1]["id"] if before else None)
        messages.insert(place, message)
        for versions in self.state["versions"]:
            if (versions["previous_id"], None) == (message["previous_id"], message["parent_message_id"]):
                versions["message_ids"].append(message["id"])

    def _ensure_run(self, run_id, question_id):
        if not self._run({"run_id": run_id}):
            unknown = dict.fromkeys(
                [
                    "parent_run_id",
                    "agent",
                    "model",
                    "fallback_model",
                    "notice",
                    "error",
                    "usage",
                    "finished_seq",
                    "started_at",
                    "finished_at",
                ]
            )
            self.state["runs"].append(
                {"id": run_id, "question_id": question_id, "status": "queued", "steering": False, **unknown}
            )

    def _message(self, message_id):
        return next(message for message in self.state["messages"] if message["id"] == message_id)

    def _run(self, event):
        return next((run for run in self.state["runs"] if run["id"] == event["run_id"]), None)


def replay(final, events):
    """What the whole log makes of the conversation, from nothing."""
    empty = {
        name: []
        for name in (
            "messages",
            "runs",
            "approvals",
            "client_calls",
            "sources",
            "versions",
            "always_approved",
            "cleared_after",
            "feedback",
        )
    }
    return Replica(final | empty | {"seq": 0, "branched_seq": 0, "summary": None}).apply(*events)


def story(snapshot, under=None):
    """The messages at the top or `under` a call, each as (the phase, the tool's name or "user"; the text)."""
    messages = [m for m in snapshot["messages"] if m["parent_message_id"] == under]
    return [(m["phase"] or m["tool_name"] or m["role"], m["content"]) for m in messages]
