import pytest
from playwright.async_api import expect

from tests.browser.actions import assert_accessible, say, settled
from tests.support.server import PASSWORD

pytestmark = pytest.mark.asyncio(loop_scope="package")


async def test_the_warning_comes_after_an_answer_and_a_refused_message_is_kept(browser, server, model):
    agents = server.cwd / "terse.yaml"
    agents.write_text("name: assistant\ninstructions: a\ntools: []\nmax_tokens: 1\n")
    server.run_together(
        ["adduser", "thrifty", "--tenant", "frugal", "--password", PASSWORD],
        ["loadagents", agents, "--tenant", "frugal"],
        ["setbudget", "--user", "thrifty", "--tokens", "18", "--per", "day"],
    )
    async with await browser.new_context() as context:
        page = await context.new_page()
        await page.goto(server.url)
        await page.fill("[name=login]", "thrifty")
        await page.fill("[name=password]", PASSWORD)
        await page.keyboard.press("Enter")
        await page.wait_for_selector("textarea")
        await expect(page.locator("#budget")).to_be_hidden()
        await say(page, "Hi.")
        await settled(page)
        await expect(page.locator("#budget")).to_contain_text("83% used. 3 of 18 tokens are left.")
        await assert_accessible(page)

        await page.fill("textarea[name=content]", "More.")
        await page.keyboard.press("Enter")
        await expect(page.locator("#toast")).to_contain_text("Your daily budget has too little left")
        await expect(page.locator("textarea[name=content]")).to_have_value("More.")
        await page.get_by_role("link", name="See your usage.").click()
        await expect(page.locator("#budgets")).to_contain_text("3 of 18 tokens are left.")
        await assert_accessible(page)
