import asyncio
import json
from contextlib import aclosing
from datetime import timedelta

import pytest

from chatapp.engine import titles
from chatapp.engine.model import Request, Text
from chatapp.models import Conversation
from chatapp.models.transactions import borrow
from chatapp.providers.builtin import model as builtin
from chatapp.runs import titling
from tests.porting.samples import imported, talk
from tests.runs.cast import restart
from tests.support.model_server import Finish, Gate, Refuse, Think


@pytest.fixture(autouse=True)
def settled(settings, monkeypatch):
    """Turns titles on. Is set when an attempt at one is over."""
    settings.MODEL_TITLES = True
    monkeypatch.setattr(titling, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(titling, "AT_REST", timedelta(0))
    over, give_title = asyncio.Event(), titling._give_title

    async def watched(*arguments):
        await give_title(*arguments)
        over.set()

    monkeypatch.setattr(titling, "_give_title", watched)
    return over


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ('"Trip to Rome."', "Trip to Rome"),
        ("<think>Hm.\nRome?</think>\n\n**Title:** “Trip to Rome”\nI hope it helps!", "Trip to Rome"),
        ("Here is a title:\n\n# *Trip* ", "Trip"),
        ("```text\n<b>[Rome](http://x)</b>\u202e\n```", "Rome"),
        ("「東京の天気」", "東京の天気"),
        ("`List<int>` and __init__ in C#", "List<int> and __init__ in C#"),
        ("<think>Never finished", None),
        ("I'm sorry, but I can't help", None),
        ('{"title": "Rome"}', None),
        ("the the the the", None),
        ("x" * 81, None),
        ("...", None),
        ("", None),
    ],
)
def test_a_title_is_tidied_or_refused(written, title):
    assert titles.tidied(written) == title


async def test_the_model_writes_one_title_from_the_beginning_of_the_first_turn(served, socket, api):
    served.reply("Answer. " * 2000)
    served.reply(Think("Hm."), '"Trip to Rome"')
    turn = await socket.ask("Question. " * 2000)
    await socket.until("conversation_updated", title="Trip to Rome")
    assert len(json.dumps(served.requests[1])) < 2000
    await socket.ask("More", turn)
    assert (await api.snapshot(turn))["title"] == "Trip to Rome"
    assert not (await borrow(Conversation.objects.get)).title_due


@pytest.mark.parametrize("reply", [[Refuse(500)], ["word " * 3000], ["Cut off in the", Finish("length")], []])
async def test_the_first_words_stay_when_the_model_fails(served, socket, settled, reply):
    served.reply("Answer.")
    served.reply(*reply)
    await socket.ask("First words")
    await asyncio.wait_for(settled.wait(), 30)
    stored = await borrow(Conversation.objects.get)
    assert (stored.title, stored.title_is_provisional, len(served.requests)) == ("First words", False, 2)


async def test_an_import_and_its_fork_keep_their_titles(served, socket, api):
    await borrow(imported, api.user, [talk("Brought")])
    id = str((await borrow(Conversation.objects.get)).pk)
    fork = (await api.acall("POST", f"conversations/{id}/fork", {})).json()["id"]
    for each in (id, fork):
        await socket.ask("More", conversation_id=each)
    stored = await borrow(
        list, Conversation.objects.values_list("title", "title_is_provisional", "title_due")
    )
    assert sorted(stored) == [("Brought", False, False), ("Brought (fork)", False, False)]
    assert len(served.requests) == 2


@pytest.mark.parametrize("own", ["Mine", "First words"])
async def test_a_slow_title_holds_up_no_answer_and_loses_to_a_rename(served, socket, api, settled, own):
    served.reply("Answer.")
    served.reply(gate := Gate(), "The model's")
    turn = await socket.ask("First words")
    assert await borrow(gate.reached.wait, 30)
    assert (await socket.ask("More", turn))["status"] == "completed"
    await api.acall("PATCH", f"conversations/{turn['conversation_id']}", {"title": own})
    gate.open()
    await asyncio.wait_for(settled.wait(), 30)
    assert (await api.snapshot(turn))["title"] == own


async def test_a_title_given_at_the_start_is_never_due(socket, api):
    started = (await api.acall("POST", "conversations", {"title": "Mine"})).json()
    await socket.ask("Hi", {"conversation_id": started["id"]})
    stored = await borrow(Conversation.objects.get)
    assert (stored.title, stored.title_due, stored.title_is_provisional) == ("Mine", False, False)


async def test_on_the_built_in_model_a_title_gives_way_to_an_answer(monkeypatch):
    monkeypatch.setattr(builtin, "REST_SECONDS", 0.01)
    asked, begun = [], asyncio.Event()

    class Child:
        name, context_tokens = "child", 4096

        async def stream(self, request):
            asked.append(request.instructions)
            if len(asked) == 1:
                begun.set()
                await asyncio.Event().wait()
            yield Text(request.instructions)

    async def connect():
        return Child()

    async def ask(model, what):
        async with aclosing(model.stream(Request(what, []))) as outputs:
            return [output.text async for output in outputs]

    queued = builtin.QueuedModel(Child(), connect)
    title = asyncio.create_task(ask(builtin.IdleModel(queued), "title"))
    async with asyncio.timeout(30):
        await begun.wait()
        assert [await ask(queued, "answer"), await title] == [["answer"], ["title"]]
    assert asked == ["title", "answer", "title"]


async def test_a_title_that_a_stop_cuts_short_is_written_after_it(served, socket):
    served.reply("Answer.")
    served.reply(gate := Gate())
    served.reply("Trip to Rome")
    await socket.ask("First words")
    await asyncio.to_thread(gate.reached.wait, 30)
    await restart()
    await socket.until("conversation_updated", title="Trip to Rome")
