import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.browser.actions import assert_accessible, say, settled
from tests.support.server import PASSWORD

pytestmark = pytest.mark.asyncio(loop_scope="package")

DARK_PAGE, DARK_KEYWORD = "rgb(27, 28, 27)", "rgb(200, 164, 230)"


@pytest_asyncio.fixture(loop_scope="package")
async def page(browser, server, model):
    """Someone of their own, since they change their password and leave."""
    server.run("adduser", "guest", "--password", PASSWORD)
    context = await browser.new_context(
        timezone_id="Asia/Tokyo", permissions=["clipboard-read", "clipboard-write"]
    )
    problems = []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("console", lambda line: "Security Policy" in line.text and problems.append(line.text))
    opened = await context.new_page()
    await opened.goto(server.url)
    await opened.fill("[name=login]", "guest")
    await opened.fill("[name=password]", PASSWORD)
    await opened.keyboard.press("Enter")
    await opened.wait_for_url(lambda url: "login" not in url)
    yield opened
    await context.close()
    assert problems == []


async def go(page, section):
    await page.get_by_role("link", name=section, exact=True).click()
    await expect(page.locator("h1")).to_have_text(section)


async def test_an_account_from_its_preferences_to_its_end(page, model):
    model.reply("```python\nreturn 1\n```")
    await say(page, "Code, please.")
    await settled(page)
    chat = page.url
    await page.get_by_role("link", name="Account", exact=True).click()
    await page.get_by_role("button", name="Asia/Tokyo").wait_for()
    await assert_accessible(page)

    await page.emulate_media(color_scheme="light")
    await page.get_by_role("button", name="Asia/Tokyo").click()
    await expect(page.locator("#saved")).to_contain_text("Saved")
    await page.get_by_label("Dark").check()
    await expect(page.locator("body")).to_have_css("background-color", DARK_PAGE)
    await expect(page.locator("#saved")).to_contain_text("Saved")
    await page.goto(chat)
    await expect(page.locator(".code-block .k")).to_have_css("color", DARK_KEYWORD)
    await page.get_by_role("link", name="Account", exact=True).click()
    await expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    await page.get_by_label("System").check()
    await expect(page.locator("#saved")).to_contain_text("Saved")

    await page.set_viewport_size({"width": 360, "height": 760})
    await go(page, "API tokens")
    await page.get_by_label("Name of a new token").fill("Nightly report")
    await page.keyboard.press("Enter")
    await page.get_by_role("button", name="Copy").click()
    await expect(page.locator("#copy")).to_have_text("Copied")
    assert await page.evaluate("navigator.clipboard.readText()") == await page.inner_text("#secret")
    await assert_accessible(page)
    await page.get_by_role("button", name="Revoke Nightly report").click()
    await assert_accessible(page)
    await page.get_by_role("button", name="Revoke for good").click()
    await expect(page.locator("main")).to_contain_text("You have no tokens.")

    await go(page, "Usage")
    await expect(page.locator(".totals dd").first).to_have_text("1")
    await assert_accessible(page)

    await go(page, "Password")
    for name, value in (("oldpassword", PASSWORD), ("password1", "a new one"), ("password2", "a new one")):
        await page.fill(f"[name={name}]", value)
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("status")).to_contain_text("Your password is changed")
    await assert_accessible(page)

    await go(page, "Delete account")
    await page.get_by_label("Your password").fill(PASSWORD)
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_have_text("The password is not correct.")
    await assert_accessible(page)
    await page.get_by_label("Your password").fill("a new one")
    await page.keyboard.press("Enter")
    await expect(page.locator("h1")).to_have_text("Your account is deleted.")
