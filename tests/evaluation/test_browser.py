from playwright.async_api import expect

from tests.admin.browsing import console_page
from tests.support.model_server import Gate


async def test_an_administrator_writes_a_case_and_watches_it_run(install, model):
    model.reply(gate := Gate(), "Within 30 days.")
    async with console_page(install(model), "--staff", "case/add/") as page:
        await page.get_by_label("Question").fill("Until when can I return it?")
        await page.get_by_label("Text of check 1").fill("30 days")
        await expect(page.get_by_label("Kind of check 3")).to_be_hidden()
        await page.get_by_label("Kind of check 2").select_option("pattern")
        await page.get_by_label("Text of check 2").fill("^Within")
        await page.click("[name=_continue]")
        await page.get_by_role("link", name="Open its set").click()
        await page.get_by_role("link", name="Run", exact=True).click()
        await page.get_by_role("button", name="Run").click()
        await expect(page.locator(".result .badge")).to_have_text("Answering", timeout=30_000)
        gate.open()
        await expect(page.get_by_role("link", name="Run again")).to_be_visible(timeout=30_000)
        await expect(page.locator(".checks [data-outcome=passed]")).to_have_count(2)
