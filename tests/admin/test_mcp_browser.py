from playwright.async_api import expect

from tests.support.chromium import chromium
from tests.support.mcp_server import StdioServer
from tests.support.server import PASSWORD


async def test_a_superuser_adds_a_command_tests_it_and_trusts_a_tool(install, tmp_path):
    with install() as site:
        site.run("adduser", "chief", "--superuser", "--password", PASSWORD)
        site.start()
        async with chromium() as browser:
            page = await browser.new_page()
            problems = []
            page.on("pageerror", problems.append)
            page.on("console", lambda line: line.type == "error" and problems.append(line.text))

            await page.goto(f"{site.url}/admin/chatapp/mcpserver/add/")
            await page.get_by_label("Name").fill("chief")
            await page.get_by_label("Password").fill(PASSWORD)
            await page.get_by_role("button", name="Sign in").click()

            await page.fill("input[name=name]", "lab")
            await page.fill("input[name=command]", StdioServer(tmp_path / "lab").fields()["command"])
            await page.get_by_role("button", name="Test connection").click()
            await expect(page.get_by_text("Connected. It lists 11 tools.")).to_be_visible(timeout=30_000)

            await page.get_by_label("lab__add").check()
            await page.click("[name=_save]")
            await expect(page.get_by_text("1 trusted")).to_be_visible()
            assert problems == []
