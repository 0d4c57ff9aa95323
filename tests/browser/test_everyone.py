"""By keyboard, by screen reader and on a small phone."""

import pytest
from playwright.async_api import expect

from tests.browser.actions import answer, ask, assert_accessible, completed, say, settled
from tests.browser.line import Line
from tests.support.model_server import Call, Gate, Refuse, Think

pytestmark = pytest.mark.asyncio(loop_scope="package")

LISTEN = """window.heard = [];
new MutationObserver((changes) => {
    const lines = new Set(changes.flatMap(({ addedNodes }) => [...addedNodes]));
    heard.push(...[...lines].map(({ textContent }) => textContent));
}).observe(document.getElementById("spoken"), { childList: true })"""


async def test_shortcuts_and_where_the_focus_goes(page, model, server):
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press, box = page.keyboard.press, page.locator("#message")
    shortcuts = page.get_by_role("dialog", name="Keyboard shortcuts")
    model.reply("Once upon", Gate())
    model.reply("A **tale**.")
    await say(page, "A story.")
    await expect(answer(page)).to_have_text("Once upon")

    await press("Control+/")
    await expect(shortcuts.get_by_role("button")).to_be_focused()
    await assert_accessible(page, "#shortcuts")
    await press("Escape")
    await expect(box).to_be_focused()
    await page.keyboard.type("so/c")
    await press("ArrowUp")
    await expect(box).to_have_value("so/c")
    await expect(page.locator(".editor, [data-run-status=cancelled]")).to_have_count(0)

    await box.clear()
    await press("Escape")
    await expect(page.locator(".run")).to_have_attribute("data-run-status", "cancelled")
    await press("ArrowUp")
    await expect(page.get_by_label("Your question")).to_be_focused()
    await press("Enter")
    await completed(page)
    await press("Control+Shift+C")
    await expect(page.locator("#copied")).to_have_text("Copied.")
    assert await page.evaluate("navigator.clipboard.readText()") == "A **tale**."

    await page.get_by_role("button", name="Regenerate with").press("Enter")
    await page.get_by_role("dialog").get_by_role("button", name="Regenerate").press("Enter")
    await expect(answer(page)).to_have_text("OK.")
    await expect(box, "The button that opened the dialog is gone").to_be_focused()

    await press("Control+Shift+S")
    await expect(page.locator("#conversations [aria-current]")).to_be_focused()
    for key in "Tab", "Enter", "Enter":  # Its menu, then Rename.
        await press(key)
    await expect(page.locator("#dialog input:visible")).to_be_focused()
    opener = page.locator(".listed:has([aria-current]) button")
    await opener.evaluate("button => button.replaceWith(button.cloneNode(true))")  # As news of it would.
    await page.keyboard.type("Tales\n")
    row = page.locator(".listed", has_text="Tales")
    await expect(row.get_by_role("button")).to_be_focused()
    for name in "Share", "Bad answer":
        await (opener := page.get_by_role("button", name=name, exact=True)).press("Enter")
        await expect(page.locator("#dialog :focus")).to_be_visible()
        await press("Escape")
        await expect(opener).to_be_focused()
    await press("Shift+Escape")
    await expect(box).to_be_focused()
    await page.get_by_role("button", name="Keyboard shortcuts").press("Enter")
    await expect(shortcuts).to_be_visible()
    await press("Control+/")
    await expect(shortcuts).to_be_hidden()

    await page.locator("#sidebar .new").focus()
    await press("Shift+Tab")
    await expect(page.get_by_role("link", name="Skip to the message box")).to_be_in_viewport()
    await press("Enter")
    await expect(box).to_be_focused()
    await press("Control+Shift+O")
    await expect(page).to_have_url(f"{server.url}/")
    await assert_accessible(page)


async def test_a_screen_reader_hears_each_answer_failure_and_approval_once(page, model):
    await (line := Line()).attach(page)
    await page.evaluate(LISTEN)

    async def hears(*lines):
        await page.wait_for_function("count => heard.length >= count", arg=len(lines))
        assert await page.evaluate("heard.splice(0)") == list(lines)

    model.reply(Think("A sum."), "Let me see.", Call("calculate", expression="6*7"))
    model.reply("It is ", gate := Gate(), "**42**.")
    await ask(page, "clerk", "Six sevens?")
    await hears("calculate needs your approval")
    await assert_accessible(page)
    card = await page.locator(".approval").element_handle()
    await line.route.close()
    await card.wait_for_element_state("hidden")
    await page.get_by_role("button", name="Approve").press("Enter")
    await expect(answer(page)).to_have_text("It is")
    line.silent = True
    gate.open()
    await line.route.close()
    await hears("It is 42.")

    model.reply(Refuse(401))
    await page.get_by_role("button", name="Regenerate", exact=True).press("Enter")
    await hears(await page.locator(".failure p").inner_text())
    await assert_accessible(page, "#thread")
    await page.get_by_role("button", name="Previous version").press("Enter")
    await expect(answer(page)).to_have_text("It is 42.")
    await line.route.close()
    await say(page, "Thanks.")
    await hears("OK.")
    headings = page.locator("#thread").get_by_role("heading", level=2)
    await expect(headings).to_have_text(["You asked", "Answer"] * 2)


async def test_with_a_phones_keyboard_up_the_latest_text_and_the_composer_stay_in_view(page, model):
    await page.set_viewport_size({"width": 360, "height": 640})
    await page.emulate_media(reduced_motion="reduce")
    model.reply("A line.\n\n" * 30, "The latest.", gate := Gate())
    await say(page, "Much, please.\n" * 30)
    latest = answer(page).get_by_text("The latest.")
    await expect(latest).to_be_in_viewport()
    assert await page.evaluate("document.getAnimations().length") == 0

    await page.set_viewport_size({"width": 360, "height": 290})
    await page.locator("#message").fill("A long draft. " * 40)
    for each in latest, *map(page.locator, ("#message", ".stop", ".send")):
        await expect(each).to_be_in_viewport(ratio=1)
    gate.open()
    await settled(page)
    await expect(latest).to_be_in_viewport(ratio=1)
    sizes = "all => all.map(e => parseFloat(getComputedStyle(e).fontSize))"
    assert min(await page.locator("input, select, textarea").evaluate_all(sizes)) >= 16
    await assert_accessible(page)

    await page.keyboard.press("Control+Shift+S")
    await expect(page.locator("#conversations [aria-current]")).to_be_focused()
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("button", name="Show conversations")).to_be_focused()
    await page.context.clear_cookies()
    await page.reload()
    await expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    await assert_accessible(page)
