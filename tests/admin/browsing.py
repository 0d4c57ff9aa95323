"""The console of a real server, in Chromium."""

from contextlib import asynccontextmanager

from tests.support.chromium import chromium
from tests.support.server import PASSWORD


@asynccontextmanager
async def console_page(site, role, path):
    """Signed in as a new user of that role. The test fails if the page logs an error."""
    with site:
        site.run("adduser", "chief", role, "--password", PASSWORD)
        site.start()
        async with chromium() as browser:
            page = await browser.new_page()
            problems = []
            page.on("pageerror", problems.append)
            page.on("console", lambda line: line.type == "error" and problems.append(line.text))
            await page.goto(f"{site.url}/admin/chatapp/{path}")
            await page.get_by_label("Name").fill("chief")
            await page.get_by_label("Password").fill(PASSWORD)
            await page.get_by_role("button", name="Sign in").click()
            yield page
            assert problems == []
