"""Sharing a conversation, and rating an answer."""

import re

import pytest
from playwright.async_api import expect

from tests.browser.actions import assert_a_reload_shows_the_same, assert_accessible, say, settled
from tests.support.model_server import Call, Think

pytestmark = pytest.mark.asyncio(loop_scope="package")


async def test_a_link_is_made_copied_read_continued_and_revoked(page, model, server):
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    model.reply(Think("Easy."), "Let me check.", Call("calculate", expression="6*7"))
    model.reply("It is $6 \\cdot 7 = 42$:\n\n```python\nprint(6 * 7)\n```")
    await say(page, "What is six times seven?")
    await settled(page)
    await page.get_by_role("button", name="Share", exact=True).click()
    dialog = page.get_by_role("dialog", name="Share this conversation")
    await expect(dialog.get_by_label("Anyone with the link")).to_be_disabled()
    await dialog.get_by_label("Tools and").check()
    await dialog.get_by_role("button", name="Create link").click()
    await expect(dialog.get_by_role("button", name="Copy link")).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(dialog.get_by_role("button", name="Copied")).to_be_visible()
    address = await page.evaluate("navigator.clipboard.readText()")
    await assert_accessible(page, "#dialog")

    reader = await page.context.new_page()
    await reader.goto(f"{server.url}/account/links/")
    await expect(reader.get_by_role("link", name=address)).to_be_visible()
    await assert_accessible(reader)
    await reader.goto(address)
    await expect(reader.locator("math")).to_be_visible()
    await expect(reader.locator(".tool-name")).to_have_text("calculate")
    await expect(reader.locator(".thinking")).to_have_count(0)
    await assert_accessible(reader)
    await reader.locator(".copy-code").click()
    assert await reader.evaluate("navigator.clipboard.readText()") == "print(6 * 7)"
    await reader.get_by_role("button", name="Continue as a copy").click()
    await expect(reader).to_have_url(re.compile("/c/"))
    assert reader.url != page.url
    model.reply("48.")
    await say(reader, "And six times eight?")
    await settled(reader, 2)

    await dialog.get_by_role("button", name="Revoke", exact=True).click()
    await dialog.get_by_role("button", name="Revoke for good").click()
    await expect(dialog.get_by_role("status")).to_have_text("The link is revoked.")
    await expect(dialog.get_by_role("button", name="Create link")).to_be_focused()
    assert (await reader.goto(address)).status == 404


async def test_an_answer_is_rated_explained_and_unrated_in_every_tab(page, model):
    model.reply("Sydney.")
    await say(page, "What is the capital of Australia?")
    await settled(page)
    other = await page.context.new_page()
    await other.goto(page.url)
    up, down = (page.get_by_role("button", name=name) for name in ("Good answer", "Bad answer"))
    dialog, explain = page.get_by_role("dialog"), page.get_by_role("button", name="Comment on your rating")

    await expect(explain).to_be_hidden()
    await up.click()
    await expect(up).to_have_attribute("aria-pressed", "true")
    await expect(dialog).to_be_hidden()
    await down.press("Enter")
    await dialog.get_by_label("Incorrect").check()
    await dialog.get_by_label("Comment").fill("It is <b>Canberra</b>.")
    await assert_accessible(page, "#dialog")
    async with page.expect_response("**/feedback/"):
        await dialog.get_by_role("button", name="Save").click()
    await expect(down).to_be_focused()
    await expect(other.get_by_role("button", pressed=True)).to_have_accessible_name("Bad answer")
    await assert_accessible(page, ".thumbs")
    await assert_a_reload_shows_the_same(page)

    await explain.click()
    await expect(dialog.get_by_label("Incorrect")).to_be_checked()
    await expect(dialog.get_by_label("Comment")).to_have_value("It is <b>Canberra</b>.")
    await page.keyboard.press("Escape")
    await down.click()
    for tab in page, other:
        await expect(tab.get_by_role("button", pressed=True)).to_have_count(0)
