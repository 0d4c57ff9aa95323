"""The owner's page in Chromium."""

from contextlib import asynccontextmanager

from playwright.async_api import expect

from tests.support.chromium import chromium
from tests.support.server import PASSWORD

expect.set_options(timeout=30_000)


async def sign_in(browser, url):
    """Returns the page, as soon as the form is sent."""
    page = await browser.new_page()
    await page.goto(url)
    await page.fill("[name=login]", "owner")
    await page.fill("[name=password]", PASSWORD)
    await page.keyboard.press("Enter")
    return page


@asynccontextmanager
async def signed_in_page(url):
    async with chromium() as browser:
        page = await sign_in(browser, url)
        await page.wait_for_selector("textarea")
        yield page
