"""The way from a page's message to its first token, and what follows the answer."""

import asyncio
import sys
import traceback
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
from django.contrib.sessions.models import Session
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from chatapp.models import Conversation, Run, User
from chatapp.models.transactions import borrow
from tests.budgets.books import budget, spend
from tests.support.model_server import Gate
from tests.web.pages import html_until, page_socket

# By the function in which each step begins. Transactions' own statements are not counted.
MOST_QUERIES = {
    "actions.unless_slow": 16,
    "claims.take": 10,
    "assembly.build": 1,
    "replay.read": 2,
    "journal._store": 11,
}


@pytest.fixture
def queries(monkeypatch):
    """Counts by step, in all threads. What the ORM has compiled anew is counted under `compiled` too."""
    counts, execute = Counter(), CursorWrapper._execute_with_wrappers

    def counting(cursor, sql, *args, **kwargs):
        codes = [frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())]
        names = [f"{Path(code.co_filename).stem}.{code.co_name}" for code in reversed(codes)]
        step = next((name for name in names if name in MOST_QUERIES), None)
        if step and sql.split()[0] in ("SELECT", "WITH", "INSERT", "UPDATE", "DELETE"):
            counts.update([step, "compiled"] if "compiler.execute_sql" in names else [step])
        return execute(cursor, sql, *args, **kwargs)

    monkeypatch.setattr(CursorWrapper, "_execute_with_wrappers", counting)
    return counts


async def test_the_queries_up_to_a_new_chats_first_token_are_few_and_prepared(served, owner, queries):
    tries = []
    for _ in range(4):  # The first registers the model. In another, a poll may add a query.
        served.reply("First", gate := Gate())
        _, connection = await page_socket(owner)
        async with connection as socket:
            queries.clear()
            await socket.ok("send", content="Hi", agent="assistant", model="")
            await html_until(socket, "First")
            tries.append(queries.copy())
            gate.open()
            await html_until(socket, 'data-run-status="completed"')
    least = {step: min(each[step] for each in tries[1:]) for step in MOST_QUERIES}
    assert all(0 < least[step] <= most for step, most in MOST_QUERIES.items()), least
    assert [each["compiled"] for each in tries[1:]] == [0, 0, 0]


async def test_a_burst_of_messages_is_answered_with_a_repeat_and_a_refusal_among_them(served, owner):
    async def ask(**fields):
        _, connection = await page_socket(owner)
        async with connection as socket:
            reply = await socket.request("send", content="Hi", **fields)
            if reply["type"] == "ok":
                await html_until(socket, 'data-run-status="completed"')
            return reply.get("run_id") or reply["code"]

    *runs, refused = await asyncio.gather(*(ask(client_id=key) for key in "abcda"), ask(agent="nobody"))
    assert (refused, runs[0], len(set(runs))) == ("not_found", runs[-1], 4)
    assert await borrow(lambda: (Conversation.objects.count(), Run.objects.count())) == (4, 4)


async def test_a_new_chats_page_gets_its_own_heading(served, owner):
    for title in ("One <b>", "Two"):
        _, connection = await page_socket(owner)
        async with connection as socket:
            receipt = await socket.send(title)
            html = await html_until(socket, 'data-run-status="completed"')
        assert f"{title.replace('<b>', '&lt;b&gt;')}</h1>" in html
        assert f"/c/{receipt['conversation_id']}/export" in html
        assert "00000000-0000" not in html


async def test_the_end_of_an_answer_brings_the_warning_about_budgets(served, owner):
    await borrow(budget, owner, tokens=100_000)
    await borrow(spend, owner, 85_000)
    _, connection = await page_socket(owner)
    async with connection as socket:
        await socket.send("Hi")
        assert "Your daily budget is 85% used." in await html_until(socket, 'data-run-status="completed"')


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda: User.objects.update(is_active=False),
        lambda: User.objects.update(password="another"),
        lambda: Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1)),
        lambda: Session.objects.update(session_data="forged"),
    ],
    ids=["disabled", "new password", "expired", "forged"],
)
async def test_each_message_needs_a_session_that_still_holds(served, owner, withdraw):
    _, connection = await page_socket(owner)
    async with connection as socket:
        await socket.ok("ping")
        await borrow(withdraw)
        assert (await socket.request("send", content="Hi"))["code"] == "unauthorized"
    assert not await borrow(Conversation.objects.exists)
