from playwright.async_api import expect

from tests.admin.browsing import console_page
from tests.browser.actions import assert_accessible, say
from tests.support.model_server import Call, Gate


async def test_staff_follow_inspect_redact_and_lock_while_the_owners_page_is_open(install, model):
    model.reply("Let me check.", Call("calculate", expression="6*7"))
    model.reply("It is ", gate := Gate(), "**42**.")
    site = install(model)
    async with console_page(site, "--staff", "conversation/") as page:
        await page.wait_for_url("**/conversation/")
        context = await page.context.browser.new_context(storage_state=await page.context.storage_state())
        chat = await context.new_page()
        await chat.goto(site.url)
        await say(chat, "My PIN is 9051. Six sevens?")
        await expect(chat.locator("#thread")).to_contain_text("It is")

        await page.reload()
        await page.get_by_role("link", name="My PIN is").click()
        await expect(page.locator("#following")).to_have_text("Following live")
        await expect(page.get_by_role("button", name="Stop")).to_be_visible()
        gate.open()
        await expect(page.locator("[data-run-status=completed] strong")).to_have_text("42")
        await expect(page.get_by_role("button", name="Stop")).to_be_hidden()
        await assert_accessible(page, "#chat")

        await page.get_by_role("link", name="Inspect the run").click()
        await expect(page.locator(".timeline > li")).to_have_count(3)
        await page.get_by_role("link", name="What was sent").last.click()
        await expect(page.locator(".sent")).to_contain_text("6*7")
        await page.get_by_role("link", name="Back to the run").click()
        await page.get_by_role("link", name="Back to the transcript").click()

        await page.get_by_role("link", name="Redact this question").click()
        await page.get_by_role("button", name="Redact").click()
        for each in page, chat:
            await expect(each.locator("[data-role=user]")).to_have_text("[Removed by staff]")
            await expect(each.locator("body")).not_to_contain_text("PIN")

        await page.get_by_role("button", name="Lock").click()
        await expect(chat.locator("#locked")).to_be_visible()
        await expect(chat.locator("#composer")).to_be_hidden()
        await page.get_by_role("button", name="Unlock").click()
        await expect(chat.locator("#composer")).to_be_visible()
