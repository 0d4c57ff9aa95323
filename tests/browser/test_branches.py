"""The bar under a message, and the heading's menu."""

import pytest
from playwright.async_api import expect

from tests.browser.actions import answer, assert_a_reload_shows_the_same, assert_accessible, say, settled
from tests.support import sockets
from tests.support.model_server import Finish

pytestmark = pytest.mark.asyncio(loop_scope="package")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def shows(page, *texts):
    await expect(page.locator("#thread :is(.bubble, .prose)")).to_have_text(list(texts))
    await expect(page.locator(".working")).to_have_count(0)


async def test_editing_regenerating_and_switching_show_in_every_tab(page, model):
    model.respond = lambda body: [f"A{len(model.requests)}"]
    await say(page, "Q1")
    await settled(page)
    await say(page, "<b>Q2")
    await settled(page, 2)
    await expect(page.locator(".cost").last).to_contain_text("scripted · 10 tokens in, 5 out")
    other = await page.context.new_page()
    await other.goto(page.url)

    box = page.get_by_role("textbox", name="Your question")
    await button(page, "Edit question").last.click()
    await expect(box).to_have_value("<b>Q2")
    await box.press("Escape")
    await expect(button(page, "Edit question").last).to_be_focused()
    await page.keyboard.press("Enter")
    await box.fill(" ")
    await box.press("Enter")
    await expect(page.locator("#toast")).to_contain_text("empty")
    await box.fill("Other")
    await box.press("Enter")
    await shows(page, "Q1", "A1", "Other", "A3")

    await button(page, "Regenerate").last.click()
    await shows(page, "Q1", "A1", "Other", "A4")
    await button(page, "Regenerate with another agent or model").last.click()
    await page.select_option("[name=with_agent]", "poet")
    await button(page.locator("dialog"), "Regenerate").click()
    await shows(other, "Q1", "A1", "Other", "A5")
    assert model.requests[-1]["messages"][0]["content"] == "Rhyme."
    await expect(page.locator("[name=agent]")).to_have_value("poet")
    await expect(page.locator(".pager")).to_have_text(["2/2", "3/3"])
    await assert_a_reload_shows_the_same(page)
    await assert_accessible(page, "main")

    await button(page, "Previous version").last.press("Enter")
    await shows(page, "Q1", "A1", "Other", "A4")
    await page.keyboard.press("Enter")
    await shows(page, "Q1", "A1", "Other", "A3")

    await button(other, "Edit question").last.click()
    await other.get_by_role("textbox", name="Your question").fill("Half written")
    await button(page, "Previous version").first.click()
    await shows(other, "Q1", "A1", "<b>Q2", "A2")
    await expect(other.locator("[name=content]")).to_have_value("Half written")


async def test_an_answer_is_continued_copied_and_forked(page, model):
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    model.reply("**Once** up", Finish("length"))
    model.reply("on a time.")
    await say(page, "A tale.")
    await button(page, "Continue").click()
    await settled(page, 2)
    await expect(button(page, "Continue")).to_have_count(0)
    await assert_a_reload_shows_the_same(page)

    await page.evaluate("window.real = navigator.clipboard")
    await button(page, "Copy as Markdown").click()
    await expect(page.locator("#copied")).to_have_text("Copied.")
    assert await page.evaluate("real.readText()") == "**Once** upon a time."
    await page.evaluate("Object.defineProperty(navigator, 'clipboard', {value: undefined})")
    await button(page, "Copy question").click()
    await expect(page.locator(".asked .copied")).to_be_focused()
    assert await page.evaluate("real.readText()") == "A tale."

    await button(page, "Conversation menu").click()
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Export as Markdown").click()
    assert (await download.value).suggested_filename.endswith(".md")
    await button(page, "Conversation menu").click()
    await button(page, "Instructions").click()
    await page.fill("[name=instructions]", "In French.")
    async with page.expect_response(lambda response: response.request.method == "POST"):
        await button(page, "Save").click()

    await button(page, "Fork into a new conversation").click()
    await expect(page.locator("h1")).to_contain_text("(fork)")
    await say(page, "Go on.")
    await expect(answer(page)).to_have_text("OK.")
    assert "In French." in model.requests[-1]["messages"][0]["content"]


async def test_a_link_leads_to_an_old_message_on_another_branch(page, server):
    async with sockets.over_tcp(server.url, server.token) as socket:
        turns = [await socket.ask("Question 0")]
        turns += [await socket.ask(f"Question {n}", turns[0]) for n in range(1, 36)]
        await socket.finished(await socket.ok("edit", message_id=turns[1]["message_id"], content="Other"))
    await page.goto(f"{server.url}/c/{turns[0]['conversation_id']}/show/?message={turns[2]['message_id']}")
    await expect(page.locator(".wanted")).to_have_text("Question 2")
    await expect(page.locator(".wanted")).to_be_in_viewport()
    await page.get_by_text("4 turns lie between.").click()
    await expect(page.locator(".bubble")).to_have_text([f"Question {n}" for n in range(36)])

    await button(page, "Next version").click()
    await shows(page, "Question 0", "OK.", "Other", "OK.")
    await button(page, "Previous version").click()
    await expect(page.locator(".wanted")).to_have_text("Question 1")
    await expect(page.locator(".wanted")).to_be_in_viewport()
