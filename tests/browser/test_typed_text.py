"""What a person has typed is never lost."""

import pytest
from playwright.async_api import expect

from tests.browser.actions import choose, messages, say, settled
from tests.browser.line import swallow_messages
from tests.support.model_server import Refuse

pytestmark = pytest.mark.asyncio(loop_scope="package")


async def tab_at(page, url):
    tab = await page.context.new_page()
    await tab.goto(url)
    return tab


async def asked(page):
    return [text for role, _, text in await messages(page) if role == "user"]


async def test_unsent_messages_outlive_their_tabs_and_stay_in_their_own_chats(page, server):
    other_tab = await tab_at(page, server.url)
    for tab in (page, other_tab):
        await swallow_messages(tab)
    for tab, text in [(page, "One."), (other_tab, "Apart."), (page, "Two."), (page, "Three.")]:
        await say(tab, text)
    for tab in (page, other_tab):
        await tab.close()

    for texts in (["One.", "Two.", "Three."], ["Apart."]):
        reopened = await tab_at(page, server.url)
        await settled(reopened, len(texts))
        assert await asked(reopened) == texts
    assert await reopened.evaluate("Object.keys(localStorage)") == []


async def test_each_tab_keeps_its_own_draft_and_a_closed_tab_leaves_its_own_behind(page, server):
    other_tab = await tab_at(page, server.url)
    await page.fill("textarea", "The first tab's")
    await other_tab.fill("textarea", "The second tab's")
    for tab, text in [(page, "The first tab's"), (other_tab, "The second tab's")]:
        await tab.reload()
        await expect(tab.locator("textarea")).to_have_value(text)
    await other_tab.press("textarea", "Enter")
    await settled(other_tab)
    await page.goto("about:blank")
    # The page that was left writes its draft in a process of its own, which may lag.
    await other_tab.wait_for_function("() => Object.values(localStorage).join().includes('The first tab')")
    await expect((await tab_at(page, server.url)).locator("textarea")).to_have_value("The first tab's")


async def test_text_typed_into_a_conversation_deleted_elsewhere_moves_to_a_new_chat(page, model, server):
    model.reply(Refuse(401))
    await say(page, "Doomed.")
    await expect(page.get_by_role("button", name="Retry")).to_be_visible()
    other_tab = await tab_at(page, server.url)
    await other_tab.fill("textarea", "An older draft.")
    await swallow_messages(page)
    await say(page, "On its way.")
    await page.fill("textarea", "Half typed")

    listed = other_tab.locator(".listed", has_text="Doomed.")
    await choose(listed, "Delete")

    await expect(page.get_by_text("has been deleted")).to_be_visible()
    for name in ("Retry", "Conversation menu"):
        await expect(page.get_by_role("button", name=name)).to_have_count(0)
    await page.keyboard.type(", and more.")
    await page.keyboard.press("Enter")
    await expect(page.locator("textarea")).to_have_value("On its way.\n\nHalf typed, and more.")
    await page.get_by_role("link", name="Start a new chat").click()
    await expect(page.locator("textarea")).to_have_value(
        "On its way.\n\nHalf typed, and more.\n\nAn older draft."
    )
    await expect(page.locator(".pending")).to_have_count(0)


async def test_on_a_touch_screen_enter_breaks_the_line(browser, server, session, model):
    async with await browser.new_context(storage_state=session, has_touch=True, is_mobile=True) as phone:
        page = await phone.new_page()
        await page.goto(server.url)
        await say(page, "One")
        await page.keyboard.type("two")
        await page.get_by_role("button", name="Send").tap()
        await settled(page)
        assert await asked(page) == ["One\ntwo"]
