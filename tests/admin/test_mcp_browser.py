from playwright.async_api import expect

from tests.admin.browsing import console_page
from tests.support.mcp_server import StdioServer


async def test_a_superuser_adds_a_command_tests_it_and_trusts_a_tool(install, tmp_path):
    site = install()
    async with console_page(site, "--superuser", "mcpserver/add/") as page:
        await page.fill("input[name=name]", "lab")
        await page.fill("input[name=command]", StdioServer(tmp_path / "lab").fields()["command"])
        await page.get_by_role("button", name="Test connection").click()
        await expect(page.get_by_text("Connected. It lists 11 tools.")).to_be_visible(timeout=30_000)

        await page.get_by_label("lab__add").check()
        await page.click("[name=_save]")
        await expect(page.get_by_text("1 trusted")).to_be_visible()
