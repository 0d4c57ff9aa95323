"""Typing, reading and finding one's way."""

import pytest
from playwright.async_api import expect

from chatapp.rendering.turns import TURNS_AT_ONCE
from tests.browser.actions import answer, assert_a_reload_shows_the_same, choose, messages, say, settled
from tests.support import sockets
from tests.support.model_server import Gate
from tests.support.server import PASSWORD

pytestmark = pytest.mark.asyncio(loop_scope="package")

TOP = "document.getElementById('scroller').scrollTop"
AT_THE_END = "(s => s.scrollHeight - s.scrollTop - s.clientHeight < 2)(document.getElementById('scroller'))"


async def test_only_a_plain_enter_sends_and_the_box_grows(page):
    box = page.locator("textarea[name=content]")
    one_line = (await box.bounding_box())["height"]
    await box.press("Enter")
    await box.fill("にほん")
    await box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    await box.press("Shift+Enter")
    await box.press_sequentially("two")
    assert (await box.bounding_box())["height"] > one_line
    await box.press("Enter")
    await settled(page)
    assert (await messages(page))[0][2] == "にほん\ntwo"


async def test_a_draft_survives_a_reload_and_a_refusal(page):
    box = page.locator("textarea[name=content]")
    await box.fill("Not finished")
    await page.reload()
    await expect(box).to_have_value("Not finished")
    await page.locator("select[name=agent]").evaluate("picker => picker.selectedOptions[0].value = 'gone'")
    await box.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("no agent named 'gone'")
    await expect(box).to_have_value("Not finished")


async def test_new_text_moves_neither_a_reader_above_nor_their_selection(page, model):
    lines = [f"Paragraph {n}.\n\n" for n in range(60)]
    model.reply(
        *lines, "The open one", first := Gate(), " goes on.\n\n", *lines, second := Gate(), *lines, "End."
    )
    await say(page, "Much, please.")
    await expect(answer(page)).to_contain_text("The open one")
    await page.wait_for_function(f"() => {AT_THE_END}")
    await page.evaluate(f"{TOP} = 300")
    await page.get_by_text("The open one").evaluate(
        "p => getSelection().setBaseAndExtent(p.firstChild, 4, p.firstChild, 8)"
    )
    first.open()
    await expect(answer(page).get_by_text("Paragraph 59.")).to_have_count(2)
    assert await page.evaluate(f"[{TOP}, getSelection().toString()]") == [300, "open"]

    await page.evaluate("getSelection().removeAllRanges()")
    await page.get_by_role("button", name="Go to the latest").click()
    second.open()
    await settled(page)
    await page.wait_for_function(f"() => {AT_THE_END}")


async def test_older_history_loads_on_scrolling_up_and_keeps_the_place(page, server):
    async with sockets.over_tcp(server.url, server.token) as socket:
        first = await socket.ask("Question 0")
        for number in range(1, TURNS_AT_ONCE + 5):
            await socket.ask(f"Question {number}", first)
    await page.goto(f"{server.url}/c/{first['conversation_id']}/")
    await expect(page.locator(".turn")).to_have_count(TURNS_AT_ONCE)
    await page.evaluate(f"{TOP} = 0")
    await expect(page.locator(".turn")).to_have_count(TURNS_AT_ONCE + 5)
    await expect(page.get_by_text("Question 5", exact=True)).to_be_in_viewport()
    asked = await page.locator("[data-role=user]").all_text_contents()
    assert asked == [f"Question {number}" for number in range(TURNS_AT_ONCE + 5)]


async def test_choosing_an_agent(page, model):
    await page.get_by_label("Agent", exact=True).select_option("poet")
    await expect(page.get_by_text("Answers in verse.")).to_be_visible()
    await page.reload()
    await expect(page.get_by_label("Agent", exact=True)).to_have_value("poet")
    await say(page, "Go.")
    await settled(page)
    await page.reload()
    await expect(page.get_by_label("Agent", exact=True)).to_have_value("poet")
    assert model.requests[0]["messages"][0]["content"] == "Rhyme."


async def test_rename_clear_and_delete_show_in_another_tab_too(page, server):
    await say(page, "A name to change")
    await settled(page)
    other_tab = await page.context.new_page()
    await other_tab.goto(page.url)
    listed = page.locator(".listed:has([aria-current])")

    await other_tab.get_by_role("button", name="Conversation menu").click()
    await choose(listed, "Rename")
    await page.get_by_role("dialog").get_by_label("Name").fill("<b>Plans</b>")
    await page.keyboard.press("Enter")
    await expect(listed).to_have_text("<b>Plans</b>")
    await expect(listed.get_by_role("button", name="Options")).to_be_focused()
    await expect(other_tab).to_have_title("<b>Plans</b> · chatapp")
    await expect(other_tab.locator("#heading-menu")).to_be_visible()

    await page.get_by_role("button", name="Conversation menu").click()
    await page.get_by_role("button", name="Clear history").click()
    await page.get_by_role("button", name="Clear", exact=True).click()
    await expect(other_tab.get_by_text("History cleared")).to_be_visible()
    await assert_a_reload_shows_the_same(other_tab)

    await choose(listed, "Delete")
    await expect(page).to_have_url(f"{server.url}/")
    await expect(other_tab.get_by_role("alert")).to_contain_text("deleted")
    await expect(page.get_by_text("<b>Plans</b>")).to_have_count(0)
    await page.get_by_role("button", name="Undo").click()
    await expect(other_tab.get_by_role("link", name="<b>Plans</b>")).to_be_visible()
    await page.wait_for_url(other_tab.url)


async def test_on_a_phone_nothing_overflows_and_the_sidebar_is_a_drawer(page, model):
    await page.set_viewport_size({"width": 360, "height": 640})
    model.reply(f"{'w' * 300}\n\n```\n{'x' * 300}\n```\n\n|{' column |' * 20}\n|{'-|' * 20}\n")
    await say(page, "y" * 300)
    await settled(page)
    assert await page.locator("html, #scroller").evaluate_all(
        "all => all.map(e => e.scrollWidth - e.clientWidth)"
    ) == [0, 0]
    await expect(page.get_by_role("navigation")).to_be_hidden()
    await page.get_by_role("button", name="Show conversations").click()
    await expect(page.locator("[aria-current]")).to_be_visible()

    await expect(page.locator("#chat")).to_have_attribute("inert", "")
    await choose(page.locator(".listed:has([aria-current])"), "Rename")
    await expect(page.get_by_role("dialog")).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("dialog")).to_be_hidden()
    await expect(page.locator("[aria-expanded]")).to_have_attribute("aria-expanded", "true")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("button", name="Show conversations")).to_be_focused()


async def test_the_page_keys_scroll_the_thread_from_the_composer(page, model):
    model.reply("A line.\n\n" * 80)
    await say(page, "Much, please.")
    await settled(page)
    await page.wait_for_function(f"() => {AT_THE_END}")
    await page.keyboard.press("PageUp")
    await expect(page.get_by_role("button", name="Go to the latest")).to_be_visible()
    await page.keyboard.press("PageDown")
    await page.wait_for_function(f"() => {AT_THE_END}")


async def test_a_dialog_works_after_signing_in_again_in_another_tab(page, server):
    await say(page, "Hello.")
    await settled(page)
    await page.context.clear_cookies()
    other_tab = await page.context.new_page()
    await other_tab.goto(server.url)
    await other_tab.fill("[name=login]", "owner")
    await other_tab.fill("[name=password]", PASSWORD)
    await other_tab.keyboard.press("Enter")
    await other_tab.wait_for_selector("textarea")

    await page.get_by_role("button", name="Conversation menu").click()
    await page.get_by_role("button", name="Clear history").click()
    await page.get_by_role("button", name="Clear", exact=True).click()
    await expect(page.get_by_text("History cleared")).to_be_visible()
