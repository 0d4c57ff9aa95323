from playwright.async_api import expect

from tests.admin.browsing import console_page
from tests.support.model_server import Gate

MANY = """
from chatapp.models import Conversation, User
user = User.objects.get(username="chief")
Conversation.objects.bulk_create(Conversation(tenant=user.tenant, user=user) for _ in range(1233))
"""


async def test_a_run_shows_while_it_is_active_and_is_charted_once_it_ends(install, model):
    model.reply("It is ", gate := Gate(), "42.")
    site = install(model)
    async with console_page(site, "--staff", "conversation/") as page:
        await page.get_by_role("link", name="Dashboard").click()
        await expect(page.get_by_text("Nothing happened in this period")).to_be_visible()

        chat = await page.context.browser.new_page(storage_state=await page.context.storage_state())
        await chat.goto(site.url)
        await chat.fill("textarea[name=content]", "Six sevens?")
        await chat.get_by_role("button", name="Send").click()
        await expect(page.locator("#now dd")).to_have_text(["1", "0", "0"], timeout=30_000)
        gate.open()
        await expect(chat.locator("[data-run-status=completed]")).to_contain_text("It is 42.")

        await page.get_by_role("link", name="By user").click()
        await page.get_by_role("region", name="Conversations").get_by_role("link", name="chief").click()
        await expect(page.get_by_role("img", name="Conversations by day")).to_be_visible()
        async with page.expect_download() as download:
            await page.get_by_role("link", name="Export as CSV").click()
        assert (await (await download.value).path()).read_text().splitlines()[-1].split(",")[1:3] == [
            "1",
            "1",
        ]

        site.run("shell", "-c", MANY)
        await page.get_by_role("link", name="Conversations").click()
        await page.locator("#result_list #action-toggle").first.check()
        await page.get_by_role("link", name="Select all 1,234 conversations").click()
        await expect(page.get_by_text("All 1,234 selected")).to_be_visible()
        await page.reload()
        await page.get_by_role("button", name="More than 1,000").click()
        await expect(page.locator("[aria-live]", has_text="conversations")).to_have_text(
            "1,234 conversations"
        )
