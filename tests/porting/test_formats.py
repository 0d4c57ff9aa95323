"""What is kept of each product's conversations."""

import html
import json

from chatapp.core import limits
from chatapp.models import Attachment, Conversation, Message
from chatapp.models.transactions import borrow
from tests.porting.samples import BEGAN, chatgpt, exported, imported, said, snapshot, talk
from tests.support.replica import story

HIDDEN = {"is_visually_hidden_from_conversation": True}
THOUGHTS = {"content_type": "thoughts", "thoughts": [{"summary": "Plan", "content": "Use Python."}]}
WITH_A_TOOL = chatgpt(
    "Sums",
    said("system", "", metadata=HIDDEN),
    said("user", "About me.", metadata=HIDDEN),
    said("user", {"content_type": "image_asset_pointer"}, "What is this?"),
    said("assistant", content=THOUGHTS),
    said("assistant", content={"content_type": "reasoning_recap", "content": "Thought for 2s"}),
    said("assistant", content={"content_type": "code", "text": "6*7"}, recipient="python.run"),
    said("tool", content={"content_type": "execution_output", "text": "42"}),
    said(
        "assistant",
        'It is 42\ue200cite\ue202turn0search1\ue201, says \ue200entity\ue202["book","the Guide",0]\ue201.',
        metadata={"model_slug": "o3"},
    ),
)


def test_chatgpts_branches_times_and_current_branch_are_kept(owner):
    tree = chatgpt(
        "Tree",
        said("user", "One?"),
        said("assistant", "First."),
        (0, said("assistant", "Seco", status="in_progress", create_time=None, metadata=None)),
        said("user", "Two?"),
        (-1, said("user", "One, edited?")),
        said("assistant", "Third."),
        current=3,
    )
    assert imported(owner, [tree]).messages == 6

    shown = snapshot("Tree")
    assert story(shown) == [("user", "One?"), ("complete", "Seco"), ("user", "Two?")]
    assert shown["messages"][1]["status"] == "cancelled"
    assert {
        m.content: m.previous and m.previous.content for m in Message.objects.filter(role="assistant")
    } == {
        "First.": "One?",
        "Seco": "One?",
        "Third.": "One, edited?",
    }
    assert Message.objects.get(content="Third.").created_at.timestamp() == BEGAN + 5
    assert Conversation.objects.get().updated_at.timestamp() == BEGAN + 6


def test_chatgpts_thinking_and_calls_join_their_answer_and_the_rest_is_counted(owner):
    report = imported(owner, [WITH_A_TOOL])

    shown = snapshot("Sums")
    answer = ("post", "It is 42, says the Guide.")
    assert story(shown) == [("user", "What is this?"), ("pre", ""), ("python_run", "42"), answer]
    assert shown["messages"][1]["thinking"] == "**Plan**\n\nUse Python."
    assert shown["messages"][2]["tool_arguments"] == {"input": "6*7"}
    assert [(run["agent"], run["model"]) for run in shown["runs"]] == [("ChatGPT", "o3")]
    assert report.left_out == {"hidden": 1, "media": 1, "citations": 1}


def test_an_answer_without_a_question_or_after_a_picture_keeps_its_place(owner, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_CHARS", 40)
    odd = chatgpt("Odd", said("assistant", "Hi!"), said("user", {"size": 1}), said("assistant", "x" * 41))
    assert imported(owner, [odd]).left_out == {"media": 1, "shortened": 1}
    assert [text for _, text in story(snapshot("Odd"))] == [
        "[No question]",
        "Hi!",
        "[A file that was not imported]",
        "x" * 40,
    ]


def test_claudes_blocks_attachments_branches_and_null_times(owner):
    blocks = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "name": "search", "input": {"q": "x"}},
        {"type": "tool_result", "content": [{"type": "text", "text": "Nothing."}], "is_error": True},
        {"type": "text", "text": "None found."},
    ]
    attached = {
        "attachments": [{"file_name": "a.pdf", "extracted_content": "Alpha."}],
        "files": [{"file_name": "a.pdf"}, {"file_name": "b.png"}],
    }
    messages = [
        {"uuid": "q", "sender": "human", "text": "Find it.", "created_at": None} | attached,
        {"uuid": "r", "sender": "human", "text": "Please.", "content": []},
        {"uuid": "a", "sender": "assistant", "text": "Old."},
        {
            "uuid": "b",
            "sender": "assistant",
            "text": "All again.",
            "content": blocks,
            "parent_message_uuid": "r",
        },
    ]
    blank = {"uuid": "e", "name": "", "chat_messages": [{"sender": "human", "text": ""}]}

    report = imported(
        owner, [{"uuid": "c", "name": "", "created_at": None, "chat_messages": messages}, blank]
    )

    shown = snapshot("Find it.")
    assert story(shown)[1:] == [
        ("user", "Please."),
        ("pre", "Looking."),
        ("search", "Nothing."),
        ("post", "None found."),
    ]
    assert (shown["messages"][2]["thinking"], shown["messages"][3]["tool_status"]) == ("Hm.", "failed")
    assert (Attachment.objects.get().text, Message.objects.get(content="Old.").previous.content) == (
        "Alpha.",
        "Please.",
    )
    assert (report.products, report.added, report.empty, report.left_out) == (
        ["Claude"],
        1,
        1,
        {"attachments": 1},
    )


def test_open_webuis_chats_come_wrapped_bare_or_flat_and_their_asides_are_no_answer(owner):
    def chat(title, **answer):
        messages = {
            "q": {"role": "user", "content": title, "timestamp": BEGAN},
            "a": {"role": "assistant", "parentId": "q", "model": "m"} | answer,
        }
        return {"id": "", "title": title, "timestamp": BEGAN * 1000, "history": {"messages": messages}}

    arguments, result = (html.escape(json.dumps(each)) for each in ('{"city": "Oslo"}', "Snow."))
    embedded = (
        '<details type="reasoning" done="true">\n<summary>Thought</summary>\n&gt; a &lt; b\n</details>\n'
        f'<details type="tool_calls" name="weather" arguments="{arguments}" result="{result}">\n'
        "<summary>Tool Executed</summary>\n</details>\nCold. <details>Its own.</details>"
    )
    output = [
        {"type": "reasoning", "content": [{"text": "In full."}]},
        {"type": "function_call", "call_id": "1", "name": "f", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": [{"text": "Out."}]},
        {"type": "message", "content": [{"text": "Done."}]},
    ]
    wrapped = {"id": "w", "archived": True, "chat": chat("Wrapped", content=embedded, output=output)}
    flat = {
        "title": "Flat",
        "models": [],
        "messages": [{"role": r, "content": r} for r in ("user", "assistant")],
    }
    file = [chat("Bare", content=embedded), wrapped, flat]

    assert (imported(owner, file).added, imported(owner, file).unchanged) == (3, 3)

    bare, wrapped = snapshot("Bare"), snapshot("Wrapped")
    assert story(bare)[1:] == [
        ("pre", ""),
        ("weather", "Snow."),
        ("post", "Cold. <details>Its own.</details>"),
    ]
    assert (bare["messages"][1]["thinking"], bare["messages"][2]["tool_arguments"]) == (
        "a < b",
        {"city": "Oslo"},
    )
    assert bare["created_at"].startswith("2023-11-14T22:13:20")
    assert story(wrapped)[1:] == [("pre", ""), ("f", "Out."), ("post", "Done.")]
    assert (wrapped["messages"][1]["thinking"], wrapped["archived"]) == ("In full.", True)
    assert story(snapshot("Flat")) == [("user", "user"), ("complete", "assistant")]


def test_importing_again_adds_only_what_is_new(owner, teammate):
    early, late = [talk("A", "One?", "1.", "Two?")], [talk("A", "One?", "1.", "Two?", "2."), talk("B")]
    imported(owner, early)

    report = imported(owner, late)

    assert (report.added, report.updated, report.messages) == (1, 1, 3)
    assert [text for _, text in story(snapshot("A"))] == ["One?", "1.", "Two?", "2."]
    before = exported(owner)
    assert [imported(owner, file).unchanged for file in (early, late, before)] == [1, 2, 2]
    assert exported(owner) == before
    assert (imported(teammate, before).added, imported(teammate, late).unchanged) == (2, 2)
    Conversation.objects.filter(user=owner, title="B").delete()
    assert imported(owner, late).added == 1


def test_a_very_long_conversation_needs_no_recursion(owner):
    assert imported(owner, [talk("Long", *map(str, range(1500)))]).messages == 1500


async def test_an_imported_conversation_goes_on_and_a_later_import_leaves_its_branch(
    api, socket, served, owner
):
    await borrow(imported, owner, [WITH_A_TOOL])
    own = {"conversation_id": (await borrow(snapshot, "Sums"))["id"]}
    served.reply("Sure.")

    await socket.ask("Really?", own)

    sent = [m for m in served.requests[-1]["messages"] if m["role"] != "system"]
    assert [m["role"] for m in sent] == ["user", "assistant", "tool", "assistant", "user"]
    assert sent[2]["content"] == "42"
    more = WITH_A_TOOL["mapping"] | {"n8": {"parent": "n7", "message": said("user", "Elsewhere.")}}
    assert (
        await borrow(imported, owner, [WITH_A_TOOL | {"mapping": more, "current_node": "n8"}])
    ).updated == 1
    assert story(await borrow(snapshot, "Sums"))[-2:] == [("user", "Really?"), ("complete", "Sure.")]


async def test_an_imported_answer_can_be_written_again(api, socket, served, owner):
    await borrow(imported, owner, [talk("A", "One?", "Theirs.")])
    before = await borrow(snapshot, "A")
    await socket.ok("subscribe", conversation_id=before["id"], after=before["seq"])
    served.reply("Ours.")

    await api.acall("POST", f"messages/{before['messages'][-1]['id']}/regenerate", {})
    await socket.until("run_finished")

    after = await borrow(snapshot, "A")
    assert (story(after), len(after["versions"])) == ([("user", "One?"), ("complete", "Ours.")], 1)
