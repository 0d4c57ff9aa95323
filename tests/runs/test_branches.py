"""Editing, regenerating, continuing and switching, through the API."""

import random

import pytest

from chatapp.agents import chat_models
from chatapp.models import Agent, ChatModel, Message
from chatapp.models.transactions import borrow
from chatapp.runs import branches
from tests.support.api import Api
from tests.support.model_server import Call, Finish, Gate, Refuse
from tests.support.replica import Replica
from tests.support.trees import plant


async def again(socket, kind, message_id, **fields):
    receipt = await socket.ok(kind, message_id=message_id, **fields)
    return receipt | await socket.finished(receipt)


def texts(snapshot):
    return [message["content"] for message in snapshot["messages"]]


def seen(model):
    return [m["content"] for m in model.requests[-1]["messages"] if m["role"] != "system"]


async def test_an_edit_makes_a_branch_and_the_old_one_can_be_taken_up_again(api, socket, model):
    model.respond = lambda body: [f"A{len(model.requests)}"]
    first = await socket.ask("Q1")
    old = await socket.ask("Q2", first)
    await socket.ask("Q3", first)
    new = await again(socket, "edit", old["message_id"], content="Other")
    assert seen(model) == ["Q1", "A1", "Other"]
    edited = await api.snapshot(first)
    assert texts(edited) == ["Q1", "A1", "Other", "A4"]
    assert [v["message_ids"] for v in edited["versions"]] == [[old["message_id"], new["message_id"]]]

    await socket.ok("switch", message_id=old["message_id"])
    await socket.ask("Q4", first)
    assert seen(model) == ["Q1", "A1", "Q2", "A2", "Q3", "A3", "Q4"]


async def test_an_edit_keeps_the_attachments(api, socket, model, uploads):
    first = await socket.ask("Read.", attachments=[{"type": "file", "name": "a.txt", "content": "Seventeen"}])
    await again(socket, "edit", first["message_id"], content="Sum up.")
    assert "Seventeen" in seen(model)[0]
    assert (await api.snapshot(first))["messages"][0]["attachments"][0]["name"] == "a.txt"


async def test_another_agent_and_model_regenerate_and_each_answer_keeps_its_own_run(api, socket, model):
    await borrow(chat_models.register)
    await borrow(chat_models.find_or_add, api.user.tenant_id, "larger")
    model.reply("Let me see.", Call("calculate", expression="1+1"))
    first = await socket.ask("Sum?")
    old = await api.snapshot(first)
    await again(socket, "regenerate", old["messages"][-1]["id"], agent="expert", model="larger")
    assert (seen(model), model.requests[-1]["model"]) == (["Sum?"], "larger")
    new = await api.snapshot(first)
    assert [(run["agent"], run["model"]) for run in new["runs"]] == [("expert", "larger")]

    back = (await api.acall("POST", f"messages/{old['messages'][1]['id']}/switch")).json()
    assert (back["messages"], back["runs"]) == (old["messages"], old["runs"])


async def test_a_regeneration_that_fails_can_be_retried_or_left(api, socket, model):
    first = await socket.ask("Q")
    old = await api.snapshot(first)
    model.reply(Refuse(401))
    failed = await again(socket, "regenerate", first["message_id"])
    assert [run["status"] for run in (await api.snapshot(first))["runs"]] == ["failed"]
    await socket.finished(await socket.ok("retry", run_id=failed["run_id"]))
    assert [run["status"] for run in (await api.snapshot(first))["runs"]] == ["failed", "completed"]
    await socket.ok("switch", message_id=old["messages"][1]["id"])
    assert (await api.snapshot(first))["runs"] == old["runs"]
    assert (await socket.request("retry", run_id=failed["run_id"]))["code"] == "invalid"


async def test_a_cut_off_answer_goes_on_and_the_model_then_reads_it_as_one(api, socket, model):
    model.reply("Once up", Finish("length"))
    model.reply("on a time.")
    first = await socket.ask("A tale.")
    cut = (await api.snapshot(first))["messages"][-1]["id"]
    await again(socket, "continue", cut)
    assert seen(model)[:2] == ["A tale.", "Once up"]
    assert "cut off" in seen(model)[2]
    assert (await socket.request("continue", message_id=cut))["code"] == "invalid"
    await socket.ask("More.", first)
    assert seen(model) == ["A tale.", "Once upon a time.", "More."]


async def test_a_summary_holds_only_for_branches_through_all_that_it_covers(api, socket, model, settings):
    await borrow(Agent.objects.update, tools=[], instructions="Be brief.")
    turns = [await socket.ask("Turn0 " + "word " * 200)]
    turns += [await socket.ask(f"Turn{n} " + "word " * 200, turns[0]) for n in range(1, 6)]
    settings.MODEL_CONTEXT_TOKENS = 2400
    model.reply("Gist.")
    last = await socket.ask("Next.", turns[0])

    await again(socket, "edit", turns[1]["message_id"], content="Early.")
    assert ("Gist." in str(seen(model)), seen(model)[0][:5]) == (False, "Turn0")
    assert (await api.snapshot(last))["summary"] is None

    await again(socket, "edit", turns[3]["message_id"], content="Late.")
    assert ("Gist." in seen(model)[0], "Turn0" in str(seen(model))) == (True, False)
    await socket.ok("switch", message_id=last["message_id"])
    assert (await api.snapshot(last))["summary"]["text"] == "Gist."


async def test_a_clearing_stays_on_its_branch(api, socket, model):
    first = await socket.ask("Q1")
    answer = (await api.snapshot(first))["messages"][1]["id"]
    await api.acall("POST", f"conversations/{first['conversation_id']}/clear")
    await again(socket, "regenerate", answer)
    await socket.ask("Q2", first)
    assert (seen(model), (await api.snapshot(first))["cleared_after"]) == (["Q1", "OK.", "Q2"], [])
    await socket.ok("switch", message_id=answer)
    await socket.ask("Q3", first)
    assert (seen(model), (await api.snapshot(first))["cleared_after"]) == (["Q3"], [answer])


@pytest.mark.parametrize("seed", range(3))
async def test_any_order_of_actions_agrees_with_a_plain_tree(api, socket, model, seed):
    """The tree is `previous`, by text, in the order of writing."""
    chance, previous, ids, cleared = random.Random(seed), {}, {}, set()
    model.respond = lambda body: [f"A{len(model.requests)}"]

    def way(text):
        return [*way(previous[text]), text] if text else []

    def answered(question):
        expected = way(question)
        start = max((n + 1 for n, text in enumerate(expected) if text in cleared), default=0)
        assert seen(model) == expected[start:]
        previous[answer := f"A{len(model.requests)}"] = question
        return answer

    first = await socket.ask("Q")
    path = f"conversations/{first['conversation_id']}"
    previous["Q"] = None
    head = answered("Q")
    for step in range(25):
        shown = (await api.acall("GET", path)).json()
        ids |= {message["content"]: message["id"] for message in shown["messages"]}
        assert texts(shown) == way(head)
        assert shown["cleared_after"] == [ids[text] for text in way(head) if text in cleared]
        assert [run["question_id"] for run in shown["runs"]] == [ids[text] for text in way(head)[::2]]
        siblings = [[ids[t] for t in previous if previous[t] == previous[text]] for text in way(head)]
        assert [v["message_ids"] for v in shown["versions"]] == [each for each in siblings if len(each) > 1]

        target, new = chance.choice([*previous]), f"Q{step}"
        question = target if target[0] == "Q" else previous[target]
        match chance.choice(["send", "send", "edit", "regenerate", "switch", "switch", "clear"]):
            case "send":
                await socket.ask(new, first)
                previous[new] = head
                head = answered(new)
            case "edit":
                await again(socket, "edit", ids[question], content=new)
                previous[new] = previous[question]
                head = answered(new)
            case "regenerate":
                await again(socket, "regenerate", ids[target])
                head = answered(question)
            case "switch":
                await socket.ok("switch", message_id=ids[target])
                head = head if target in way(head) else [t for t in previous if target in way(t)][-1]
            case "clear":
                await api.acall("POST", f"{path}/clear")
                cleared.add(head)
    await api.snapshot(first)
    assert await borrow(lambda: sorted(Message.objects.values_list("content", flat=True))) == sorted(previous)


async def test_an_imported_tree_switches_and_grows(api, socket, model):
    conversation_id, ids = await borrow(plant, api.user, "A0 Q1 A1 Q2 A2", "A0 Q1 A3", "Q4 A4")
    await socket.ok("subscribe", conversation_id=conversation_id)
    await socket.ok("switch", message_id=ids["A1"])
    await again(socket, "edit", ids["Q2"], content="New")
    assert seen(model) == ["Q1", "A1", "New"]
    await again(socket, "regenerate", ids["A3"])
    final = (await api.acall("GET", f"conversations/{conversation_id}")).json()
    assert texts(final) == ["A0", "Q1", "OK."]
    assert [len(v["message_ids"]) for v in final["versions"]] == [2, 3]
    assert Replica({}).apply(*socket.events) == final
    assert "No question" in (await socket.request("regenerate", message_id=ids["A0"]))["message"]


async def test_refusals_change_nothing(api, socket, model, teammate, outsider, monkeypatch):
    first = await socket.ask("Q")
    question, answer = (message["id"] for message in (await api.snapshot(first))["messages"])
    await again(socket, "regenerate", answer)
    before = await api.snapshot(first)
    actions = {"edit": {"content": "Mine"}, "regenerate": {}, "continue": {}, "switch": {}}
    for other in (teammate, outsider):
        theirs = await borrow(Api, other)
        async with theirs.socket() as their_socket:
            for kind, body in actions.items():
                assert (await theirs.acall("POST", f"messages/{question}/{kind}", body)).status_code == 404
                assert (await their_socket.request(kind, message_id=question, **body))["code"] == "not_found"
    with monkeypatch.context() as patch:
        patch.setattr(branches, "MOST_VERSIONS", 2)
        for kind, message_id, fields, code in [
            ("edit", answer, {"content": "Mine"}, "invalid"),
            ("edit", question, {"content": " "}, "invalid"),
            ("continue", answer, {"agent": "expert"}, "invalid"),
            ("regenerate", answer, {"model": "none"}, "not_found"),
            ("regenerate", answer, {}, "too_large"),
            ("switch", "no id", {}, "not_found"),
        ]:
            assert (await socket.request(kind, message_id=message_id, **fields))["code"] == code
    assert await api.snapshot(first) == before

    model.reply(Gate())
    await socket.send("Slowly.", first)
    for kind, body in actions.items():
        reply = await socket.request(kind, message_id=answer, **body)
        assert "while an answer is being written" in reply["message"]
    await socket.ok("switch", message_id=question)


async def test_a_repeated_client_id_makes_one_branch(api, socket):
    first = await socket.ask("Q")
    path, body = f"messages/{first['message_id']}/edit", {"content": "New", "client_id": "once"}
    replies = [await api.acall("POST", path, body) for _ in range(2)]
    assert (replies[0].status_code, replies[0].json()) == (202, replies[1].json())


async def test_only_what_staff_allow_can_be_chosen(api, socket):
    await borrow(chat_models.register)
    await borrow(chat_models.find_or_add, api.user.tenant_id, "dear")
    first = await socket.ask("Q", model="dear")
    await borrow(ChatModel.objects.filter(name="dear").update, selectable=False)
    await borrow(Agent.objects.update, selectable=False)
    choices = (await api.acall("GET", "choices")).json()
    assert ([agent["name"] for agent in choices["agents"]], choices["models"]) == (
        ["assistant"],
        ["scripted"],
    )
    for fields in ({"model": "dear"}, {"agent": "expert"}, {"conversation_id": first["conversation_id"]}):
        assert (await socket.request("send", content="Q", **fields))["code"] == "forbidden"
    assert (await api.acall("POST", "conversations", {"model": "dear"})).status_code == 403
    assert (await socket.ask("Q", first, model=""))["status"] == "completed"


async def test_instructions_add_up_unless_the_agent_forbids(api, socket, model):
    await borrow(Agent.objects.update, instructions="Agent's.", tools=[])
    await borrow(Agent.objects.filter(name="expert").update, user_instructions=False)
    await api.acall("PUT", "account/instructions", {"instructions": "Standing."})
    too_long = await api.acall("PUT", "account/instructions", {"instructions": "x" * 100_001})
    assert too_long.status_code == 413
    assert (await api.acall("GET", "account/instructions")).json() == {"instructions": "Standing."}
    first = await socket.ask("Q", instructions="Own.")
    assert model.requests[-1]["messages"][0]["content"] == "Agent's.\n\nStanding.\n\nOwn."
    await socket.ask("Q", first, agent="expert")
    assert model.requests[-1]["messages"][0]["content"] == "Agent's."
    assert (await socket.request("send", content="Q", agent="expert", instructions="X"))["code"] == "invalid"
