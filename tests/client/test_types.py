import inspect
import subprocess
import sys
from dataclasses import fields
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatapp import client
from chatapp.api.catalogue import AgentRecord
from chatapp.client import AsyncClient, AsyncRun, BadResponse, Client, Run, errors, events, records
from chatapp.client.options import ClientOptions
from chatapp.conversations import queries, snapshots
from chatapp.core import errors as server_errors
from chatapp.engine.model import Usage
from chatapp.events import records as server_records
from chatapp.events import types
from chatapp.runs import outcomes
from tests.support.server import ROOT

SERVERS = {name: kind for kind in get_args(types.Event) for name in get_args(kind.__annotations__["type"])}
PLACE = {"conversation_id": "c", "seq": 1}


def names(kind):
    return {field.name for field in fields(kind)}


def test_the_client_has_a_class_for_each_of_the_servers_events_with_its_fields():
    assert events.Event.BY_TYPE.keys() == SERVERS.keys() | {"snapshot", "conversation_deleted"}
    common = names(events.Event)
    for name, kind in SERVERS.items():
        assert names(events.Event.BY_TYPE[name]) - common == names(kind) - common, name


def test_its_records_have_the_servers_fields():
    for own, servers in {
        records.Message: server_records.MessageRecord,
        records.RunRecord: server_records.RunRecord,
        records.OpenCall: server_records.ApprovalRecord,
        records.Source: server_records.SourceRecord,
        records.Attachment: server_records.AttachmentRecord,
        records.Usage: Usage,
        records.Turn: outcomes.Turn,
        records.Agent: AgentRecord,
        records.Conversation: snapshots.Snapshot,
        records.ConversationSummary: queries.Summary,
    }.items():
        assert names(own) == names(servers)


def test_each_of_the_servers_errors_has_a_class_of_the_same_name():
    for kind in server_errors.ChatError.__subclasses__():
        if kind.__module__ == server_errors.__name__:
            assert type(errors.from_server(kind.code, "Why.")) is getattr(client, kind.__name__)
    unknown = errors.from_server("teapot", "Why.")
    assert (type(unknown), unknown.code, unknown.message) == (client.ChatError, "teapot", "Why.")


@pytest.mark.parametrize(("blocking", "awaited"), [(Client, AsyncClient), (Run, AsyncRun)])
def test_both_clients_have_the_same_methods(blocking, awaited):
    for name in (name for name in vars(awaited) if not name.startswith("_")):
        assert inspect.signature(getattr(blocking, name)).parameters == (
            inspect.signature(getattr(awaited, name)).parameters
        )


def test_both_clients_take_the_same_options():
    assert ["url", "token", *ClientOptions.__annotations__] == list(inspect.signature(AsyncClient).parameters)


def test_unknown_events_fields_and_values_are_kept():
    unknown = events.read({"type": "run_dreamt", "run_id": "r", "of": "sheep", **PLACE})
    assert (type(unknown), unknown.run_id, unknown.raw["of"]) == (events.Event, "r", "sheep")
    notice = events.read({"type": "run_notice", "code": "napping", "message": "Zzz", "until": 5, **PLACE})
    assert (notice.code, notice.raw["until"]) == ("napping", 5)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@given(st.sampled_from(sorted(events.Event.BY_TYPE)), st.data())
def test_any_frame_gives_an_event_or_a_typed_error(name, data):
    keys = st.sampled_from(sorted(names(events.Event.BY_TYPE[name])))
    frame = {"type": name, **PLACE} | data.draw(st.dictionaries(keys, JSON, max_size=4))
    try:
        outcome = events.read(frame).raw
    except BadResponse as error:
        outcome = error.message
    assert outcome == frame or "cannot be read" in outcome


def test_importing_loads_nothing_heavy_and_using_loads_no_django():
    program = """
import sys
def loaded(): return {"aiohttp", "channels", "django", "pydantic"} & sys.modules.keys()
import chatapp.client.terminal.command
assert not loaded(), loaded()
import chatapp.client.transport
chatapp.client.events.read({"type": "run_waiting", "conversation_id": "c", "seq": 1})
assert loaded() == {"aiohttp", "pydantic"}, loaded()
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
