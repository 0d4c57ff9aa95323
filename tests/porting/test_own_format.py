"""Export, import, export gives the same, and a file of version 1 opens."""

import io
import json
import zipfile
from pathlib import Path
from uuid import uuid4

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chatapp.agents import chat_models
from chatapp.core.errors import Invalid
from chatapp.models import Attachment, ChatModel, Conversation
from chatapp.models.transactions import borrow
from tests.porting.samples import chatgpt, exported, imported, said, snapshot, talk
from tests.runs.cast import ask
from tests.support.attachments import png, uploaded
from tests.support.model_server import Call, Think
from tests.support.replica import story

VERSION_1 = Path(__file__).with_name("version-1.json")
"""As it was written then. A later version adds a file beside it."""

TEXT = st.text(st.characters(codec=None), max_size=12)
MESSAGE = st.one_of(
    st.builds(said, st.sampled_from(["user", "user", "assistant", "assistant", "tool", "system"]), TEXT),
    st.builds(said, st.just("assistant"), TEXT, recipient=TEXT),
    st.builds(said, st.just("assistant"), TEXT, status=st.just("in_progress")),
    TEXT.map(lambda text: said("assistant", content={"thoughts": [{"content": text}]})),
    st.none(),
)
TREE = st.lists(st.tuples(st.integers(1, 3), MESSAGE), min_size=3, max_size=14).map(
    lambda steps: [(max(-1, position - back), message) for position, (back, message) in enumerate(steps)]
)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(tree=TREE, earlier=st.integers(1, 14))
def test_any_tree_survives_export_and_import_even_if_it_came_in_two_parts(owner, teammate, tree, earlier):
    with transaction.atomic():
        assert not any(imported(owner, [chatgpt("T", *part)]).failed for part in (tree[:earlier], tree))
        first = exported(owner)
        assert not imported(teammate, first).failed
        assert exported(teammate) == first
        assert imported(owner, first).messages == 0
        transaction.set_rollback(True)


async def test_a_teams_work_and_attachments_survive_a_zip(api, socket, cast, owner, teammate):
    def contents(user):
        with zipfile.ZipFile(io.BytesIO(exported(user, "zip"))) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    await borrow(lambda: (chat_models.register(), ChatModel.objects.update(supports_images=True)))
    await cast.add("ada", [Think("Hm."), "So.", Call("calculate", expression="6*7")], ["42."])
    await cast.add("lead", ["Asking.", ask("ada", "Multiply.")], ["It is 42."], members=["ada"])
    ids = [await uploaded(api, "a.txt", "Alpha."), await uploaded(api, "b.png", png(), "image/png")]
    await socket.ask("Go.", agent="lead", attachments=[{"id": each} for each in ids])
    archive = (await api.acall("GET", "export")).getvalue

    report = await borrow(lambda: imported(teammate, archive()))

    assert report.problems == []
    assert (report.added, report.left_out) == (1, {})
    theirs = await borrow(contents, teammate)
    assert (len(theirs), theirs) == (3, await borrow(contents, owner))
    await borrow(Conversation.objects.filter(user=teammate).delete)
    assert (await borrow(lambda: imported(teammate, exported(owner)))).left_out == {"attachments": 1}
    assert (await Attachment.objects.aget(user=teammate)).text == "Alpha."


def test_a_file_of_version_1_opens(owner):
    report = imported(owner, VERSION_1.read_bytes())

    shown = snapshot("Six times seven")
    assert (report.added, report.left_out, shown["instructions"]) == (1, {}, "Be brief.")
    assert story(shown) == [("user", "6 × 7?"), ("pre", "Let me see."), ("calculate", "42"), ("post", "42.")]
    assert shown["messages"][0]["attachments"][0]["name"] == "note.txt"
    assert (shown["messages"][1]["thinking"], shown["runs"][-1]["usage"]["output_tokens"]) == ("Easy.", 9)
    assert Conversation.objects.get().messages.filter(content="Forty-two.").exists()


def test_a_later_version_is_refused_by_its_number(owner):
    with pytest.raises(Invalid, match="format version 2"):
        imported(owner, json.loads(VERSION_1.read_bytes()) | {"version": 2})
    assert not Conversation.objects.exists()


@pytest.mark.parametrize(
    ("part", "field"),
    [(None, "head_id"), ("messages", "previous_id"), ("messages", "run_id"), ("runs", "question_id")],
)
def test_a_file_cannot_point_into_anothers_conversation(owner, outsider, part, field):
    imported(outsider, [talk("Theirs")])
    [mine] = json.loads(VERSION_1.read_bytes())["conversations"]
    theirs = Conversation.objects.get()
    (mine[part][-1] if part else mine)[field] = str(theirs.head_id)

    [problem] = imported(owner, [mine]).problems

    assert f"{field}: does not fit" in problem.reason
    [mine] = json.loads(VERSION_1.read_bytes())["conversations"]
    assert imported(owner, [mine | {"id": str(theirs.pk), "agent": str(uuid4())}]).left_out == {"settings": 1}
    assert theirs.messages.count() == 2


def test_markdown_holds_the_current_branch(api, owner):
    imported(owner, VERSION_1.read_bytes())
    response = api.call("GET", f"conversations/{Conversation.objects.get().pk}/export?format=markdown")
    text = response.getvalue().decode()
    assert 'filename="six-times-seven.md"' in response["Content-Disposition"]
    assert text.startswith("# Six times seven\n\n## You · 2026-01-05 09:00 UTC")
    assert ("> Easy." in text, text.endswith("42.\n"), "Forty-two." in text) == (True, True, False)
