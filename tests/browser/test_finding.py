"""The search dialog."""

import re

import pytest
from playwright.async_api import expect

from tests.browser.actions import assert_accessible, say, settled

pytestmark = pytest.mark.asyncio(loop_scope="package")


async def test_a_message_is_found_and_opened_by_keyboard(page, model, server):
    model.reply("Quokkas <b>hop</b> on Rottnest.")
    await say(page, "Tell me of the quokka")
    await settled(page)
    await page.goto(server.url)
    dialog = page.get_by_role("dialog", name="Search your conversations")
    box, links = dialog.get_by_role("searchbox"), dialog.get_by_role("link")
    await expect(page.locator("textarea[name=content]")).to_be_focused()  # Autofocus can come after the load.

    await page.keyboard.press("Control+k")
    await expect(links.first).to_contain_text("Tell me of the quokka")
    await page.keyboard.type("quok")
    await expect(dialog.locator("mark")).to_have_text(["quokka", "Quokkas", "quokka"])
    await expect(links.nth(1)).to_contain_text("<b>hop</b>")
    await expect(dialog.get_by_role("status")).to_have_text("3 results")
    await assert_accessible(page, "#finder")
    for key in "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp":
        await page.keyboard.press(key)
    await expect(links.nth(1)).to_be_focused()
    await page.keyboard.type("x")
    await expect(dialog).to_contain_text("No results for “quokx”")
    await page.keyboard.press("Escape")
    await expect(page.locator("textarea[name=content]")).to_be_focused()

    # Enter that comes ahead of the results opens the first of them, not of the last search's.
    await page.keyboard.press("Control+k")
    async with page.expect_request(re.compile(r"/c/[-\w]+/show/\?message=")):
        await box.fill("rottnest")
        await box.press("Enter")


async def test_results_page_as_one_scrolls_and_a_failure_can_be_retried(page, server):
    for number in range(25):
        await page.request.post(
            f"{server.url}/api/v1/conversations",
            data={"title": f"Numbat {number}"},
            headers={"Authorization": f"Bearer {server.token}"},
        )
    await page.goto(f"{server.url}/documents/")
    await page.set_viewport_size({"width": 360, "height": 640})
    await page.get_by_role("button", name="Show conversations").click()
    await page.get_by_role("button", name="Search", exact=True).click()
    dialog = page.get_by_role("dialog")
    await expect(dialog).to_contain_text("Recent")

    await page.route("**/partials/search/**", lambda route: route.abort())
    await page.keyboard.type("numbat")
    await expect(dialog.get_by_role("alert")).to_be_visible()
    await page.unroute("**/partials/search/**")
    await page.keyboard.type("s")
    await expect(dialog.get_by_role("link")).to_have_count(20)
    await expect(dialog.get_by_role("alert")).to_be_hidden()
    await dialog.get_by_role("link").last.focus()
    await expect(dialog.get_by_role("link")).to_have_count(25)
    await dialog.get_by_role("button", name="Close").click()
    await expect(dialog).to_be_hidden()
