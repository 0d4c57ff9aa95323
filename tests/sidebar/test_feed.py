import asyncio
from contextlib import aclosing
from datetime import timedelta

from django.utils import timezone

from chatapp.conversations import actions, listing
from chatapp.events import lists
from chatapp.models import Agent, ListChange
from chatapp.models.transactions import borrow
from chatapp.runs import tidying
from tests.support.model_server import Call, Gate
from tests.web.pages import html_until, page_socket


async def until(feed, **wanted):
    async with asyncio.timeout(30):
        async for news in feed:
            for item in news.changed:
                if all(getattr(item, name) == value for name, value in wanted.items()):
                    return item
    raise AssertionError("The feed ended.")


async def test_the_feed_follows_a_run_that_another_process_serves(served, socket, owner, monkeypatch):
    monkeypatch.setattr(lists.watchers, "announce_from_thread", lambda *announced: None)
    monkeypatch.setattr(lists, "POLL_SECONDS", 0.02)
    await borrow(Agent.objects.update, needs_approval=["calculate"])
    served.reply(first := Gate(), Call("calculate", expression="1"))
    async with aclosing(listing.follow(owner.pk)) as feed:
        assert (await anext(feed)).recent.items == []
        await socket.send("Hi")
        item = await until(feed, title="Hi", running=True, waiting=False, unread=False)
        first.open()
        await until(feed, waiting=True)
        asked = await socket.until("approval_requested")
        await socket.ok("approve", tool_execution_id=asked["tool_execution_id"], approved=True)
        await until(feed, running=False, waiting=False, unread=True)
        await borrow(tidying.apply, owner, "delete", [item.id])
        while (await asyncio.wait_for(anext(feed), 30)).deleted != [item.id]:
            pass


async def test_a_long_answer_makes_no_more_changes_than_a_short_one(served, socket):
    await socket.ask("Short")
    short = await borrow(ListChange.objects.count)
    served.reply("a", 0.06, "b", 0.06, "c", Call("calculate", expression="1"))
    await socket.ask("Long")
    assert await borrow(ListChange.objects.count) == 2 * short


async def test_a_new_day_brings_the_whole_list(served, owner, monkeypatch):
    monkeypatch.setattr(listing, "_next_midnight", lambda zone: timezone.now())
    async with aclosing(listing.follow(owner.pk)) as feed:
        assert await anext(feed) == await asyncio.wait_for(anext(feed), 30)


async def test_a_page_hears_only_of_its_own_list_and_titles_stay_text(served, owner, teammate, outsider):
    _, connection = await page_socket(owner)
    async with connection as page:
        await page.ok("subscribe_list", digest="")
        await html_until(page, 'id="shelves"')
        for other in (teammate, outsider):
            theirs = await borrow(actions.create, other, actions.Changes(title="Secret"))
            assert (await page.request("seen", conversation_id=str(theirs.id)))["code"] == "not_found"
        await borrow(actions.create, owner, actions.Changes(title="</template><b>Mine"))
        html = await html_until(page, "Mine")
    assert ("Today" in html, "Secret" in html, "<b>" in html) == (True, False, False)


def test_a_change_that_commits_late_is_read_once_and_old_ones_are_pruned(db):
    position, now = lists.Position(), timezone.now()
    ListChange.objects.create(id=3, user_id=3, created_at=now)
    assert position.read() == [(3, None)]
    ListChange.objects.create(id=2, user_id=2, created_at=now - lists.KEEP - timedelta(seconds=1))
    assert [position.read(), position.read()] == [[(2, None)], []]
    lists.prune()
    assert ListChange.objects.get().id == 3
