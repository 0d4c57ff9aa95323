from playwright.async_api import expect

from tests.admin.browsing import console_page
from tests.providers.vendors import Vendors
from tests.providers.vendors.rules import KEY


async def test_a_superuser_goes_from_a_preset_to_a_model_that_answers(install):
    vendors = Vendors()
    async with console_page(install(), "--superuser", "provider/add/") as page:
        await page.get_by_role("link", name="Anthropic").click()
        await expect(page.locator("input[name=name]")).to_have_value("Anthropic")
        await page.fill("input[name=base_url]", vendors.url_of("anthropic"))
        await page.check("input[name=allow_private]")
        await page.fill("input[name=api_key]", KEY)
        await page.get_by_role("button", name="Fetch models").click()

        await page.get_by_role("checkbox", name="claude-opus-4-8").check()
        await expect(page.get_by_label("Default model")).to_contain_text("The first one that is ticked")
        await page.get_by_role("button", name="Add the models").click()
        await expect(page.get_by_text("Added 1 model. claude-opus-4-8 is the default.")).to_be_visible()

        await page.get_by_role("button", name="Test connection").click(timeout=90_000)
        await expect(page.get_by_text("Connected. claude-opus-4-8 answered.")).to_be_visible(timeout=60_000)
    vendors.close()
