import json

from playwright.async_api import expect

from tests.admin.browsing import console_page
from tests.support.model_server import Call


async def test_a_superuser_adds_an_endpoint_chats_and_reads_the_transcript(install, model):
    model.reply("Let me check.", Call("calculate", expression="6*7"))
    model.reply("It is 42.")
    site = install()
    async with console_page(site, "--superuser", "provider/add/") as page:
        typed = {"name": "Local", "base_url": model.url, "api_key": "sk-typed", "model_name": "large"}
        for name, value in typed.items():
            await page.fill(f"input[name={name}]", value)
        await page.get_by_label("Allow a private address").check()
        await page.click("[name=_save]")
        await expect(page.locator(".notice")).to_contain_text("large, from Local")

        await page.get_by_role("link", name="Back to the chat").click()
        await page.wait_for_url(f"{site.url}/")
        await page.fill("textarea[name=content]", "Six sevens?")
        await page.get_by_role("button", name="Send").click()
        await expect(page.locator("[data-run-status=completed]")).to_contain_text("It is 42.")
        assert model.headers[0]["Authorization"] == "Bearer sk-typed"

        await page.goto(f"{site.url}/admin/chatapp/conversation/")
        await page.get_by_role("link", name="Six sevens?").click()
        await page.locator(".tool summary").click()
        await expect(page.locator(".tool pre").last).to_be_visible()
        async with page.expect_download() as started:
            await page.get_by_role("button", name="Export").click()
        document = json.loads((await (await started.value).path()).read_text())
        assert document["conversations"][0]["messages"][-1]["content"] == "It is 42."


async def test_staff_seat_a_council_and_export_it(install):
    site = install()
    async with console_page(site, "--staff", "agent/add/") as page:
        await page.fill("input[name=name]", "panel")
        await page.select_option("[name=kind]", "council")
        for number, member in enumerate(["expert", "analyst"], 1):
            await expect(page.locator("[name=members]:visible")).to_have_count(number)
            await page.get_by_label(f"Member {number}").select_option(member)
        await page.click("[name=_continue]")

        await expect(page.get_by_label("Member 2")).to_have_value("analyst")
        async with page.expect_download() as started:
            await page.get_by_role("button", name="Export").click()
        text = (await (await started.value).path()).read_text()
        assert text.startswith("name: panel\nkind: council\nmembers: [expert, analyst]\n---\n")
