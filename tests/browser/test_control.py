"""The user stays in control: approvals and steering."""

import pytest
from playwright.async_api import expect

from tests.browser.actions import (
    answer,
    ask,
    assert_a_reload_shows_the_same,
    completed,
    members,
    messages,
    say,
    settled,
)
from tests.support.model_server import Call, Gate
from tests.support.sockets import over_tcp

pytestmark = pytest.mark.asyncio(loop_scope="package")


async def test_a_members_approvals_outlive_a_crash_and_go_from_every_tab(page, model, server, latch):
    model.reply(Call("ask_agent", agent="clerk", task="Settle up."))
    model.reply(Call("pay", path=latch.path), Call("calculate", expression="<b>6</b>"))
    latch.release()
    await ask(page, "office", "Pay the bill.")
    cards = members(page, "clerk").locator(".approval")
    await expect(cards.locator("pre")).to_have_text([latch.path, "<b>6</b>"])
    await expect(page.get_by_text("Waiting for your approval")).to_be_visible()
    await assert_a_reload_shows_the_same(page)
    await cards.last.get_by_role("textbox").fill("Not a sum.")
    drawn_before = await cards.last.element_handle()

    server.kill()
    server.start()

    await drawn_before.wait_for_element_state("hidden")
    other_tab = await page.context.new_page()
    await other_tab.goto(page.url)
    assert latch.calls == 0
    await cards.first.get_by_role("button", name="Approve").click()
    await expect(other_tab.locator(".approval")).to_have_count(1)
    await cards.get_by_role("button", name="Deny").click()
    for tab in (page, other_tab):
        await completed(tab)
        await expect(tab.locator(".tool .state")).to_contain_text(["Done", "Denied"])
    assert latch.calls == 1
    assert model.requests[2]["messages"][-1]["content"].endswith("Not a sum.")
    await assert_a_reload_shows_the_same(page)


async def test_always_holds_until_it_is_taken_back_and_the_keyboard_is_enough(page, model):
    for steps in ([Call("calculate", expression="1")], [Call("calculate", expression="2")], ["Two."]):
        model.reply(*steps)
    await ask(page, "clerk", "Count.")
    await page.get_by_role("button", name="Review").press("Enter")
    for key in ("Tab", "Tab", "Tab", "Enter"):  # The argument, Approve, Always.
        await page.keyboard.press(key)
    await completed(page)
    await expect(page.locator("textarea")).to_be_focused()

    await page.get_by_role("button", name="Tools that run without asking").click()
    await page.get_by_role("button", name="Ask again").click()
    await expect(page.locator("#trusted")).to_have_count(0)
    model.reply(Call("calculate", expression="3"))
    await say(page, "Go on.")
    await page.get_by_label("Reason for denying").press("Enter")
    await expect(answer(page)).to_have_text("OK.")
    await expect(page.locator(".tool .state")).to_contain_text(["Done", "Done", "Denied"])
    await expect(page.get_by_role("button", name="Review")).to_be_hidden()


async def test_a_double_click_does_not_approve_the_card_that_moves_up(page, model):
    model.reply(Call("calculate", expression="1"), Call("calculate", expression="2"))
    await ask(page, "clerk", "Count.")
    approve = page.get_by_role("button", name="Approve")
    await expect(approve).to_have_count(2)
    await approve.first.click()
    await expect(approve).to_have_count(1)
    await approve.dispatch_event("click", {"detail": 2})
    await page.get_by_role("button", name="Deny").click()
    await expect(page.locator(".tool .state")).to_contain_text(["Done", "Denied"])
    await completed(page)


async def test_send_now_hands_a_waiting_message_to_the_run_under_way(page, model):
    model.reply("Counting.", gate := Gate(), Call("calculate", expression="6*7"))
    model.reply("Zweiundvierzig.")
    await say(page, "Six sevens?")
    await expect(answer(page)).to_have_text("Counting.")
    await say(page, "In <b>German</b>.")
    await page.get_by_role("button", name="Send now").click()
    await expect(page.locator("#queue")).to_contain_text("at its next step")
    await page.reload()
    await expect(page.locator("#queue")).to_contain_text("at its next step")
    gate.open()
    await settled(page)
    assert [text for *_, text in await messages(page)] == [
        *("Six sevens?", "Counting.", "calculate", "In <b>German</b>.", "Zweiundvierzig.")
    ]
    await expect(page.get_by_role("button", name="Stop")).to_have_count(0)
    await assert_a_reload_shows_the_same(page)


async def test_a_call_of_a_client_tool_is_watched_live_and_asks_the_reader_nothing(page, model, server):
    model.reply(gate := Gate(), Call("weather", city="Oslo"))
    async with over_tcp(server.url, server.token) as program:
        receipt = await program.send("Weather?", tools=[{"name": "weather"}])
        await page.goto(f"{server.url}/c/{receipt['conversation_id']}/")
        gate.open()
        await expect(page.get_by_text("Waiting for the program that asked")).to_be_visible()
        await expect(page.locator(".tool .state")).to_have_text("With the client")
        await expect(page.get_by_role("button", name="Review")).to_be_hidden()
        await assert_a_reload_shows_the_same(page)
        call = await program.until("client_tool_requested")
        await program.ok("tool_result", tool_execution_id=call["tool_execution_id"], output="Cold.")
    await completed(page)
    await assert_a_reload_shows_the_same(page)
