"""Attaching by button, drag and paste."""

import asyncio
import json

import pytest
from playwright.async_api import expect

from tests.browser.actions import assert_a_reload_shows_the_same, assert_accessible, say, settled
from tests.browser.line import swallow_messages
from tests.support.attachments import png
from tests.support.model_server import Gate

pytestmark = pytest.mark.asyncio(loop_scope="package")

BOX = "textarea[name=content]"
_LOOKER = """
from chatapp.models import *
own = Provider.objects.create(name="Own", base_url={!r}, allow_private=True)
eyes = ChatModel.objects.create(provider=own, name="eyes", supports_images=True)
Agent.objects.create(tenant=Tenant.objects.get(), name="viewer", model=eyes)
"""
_TRANSFER = """(element, [type, text, name]) => {
    const data = new DataTransfer();
    name ? data.items.add(new File([text], name)) : data.setData("text/plain", text);
    const options = {bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data};
    return element.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


@pytest.fixture(scope="module")
def viewer(server):
    server.run("shell", "-c", _LOOKER.format(server.model.url))


async def choose(page, **contents):
    async with page.expect_file_chooser() as chooser:
        await page.get_by_label("Attach files").click()
    files = [
        {"name": name.replace("_", "."), "mimeType": "", "buffer": data} for name, data in contents.items()
    ]
    await (await chooser.value).set_files(files)


async def transfer(page, type, text, name=None):
    """Returns whether the browser is left to do as it would."""
    return await page.locator(BOX).evaluate(_TRANSFER, [type, text, name])


def chips(page, where="#tray"):
    return page.locator(f"{where} .chip:not(.busy) bdi")


async def test_files_come_by_button_drag_and_paste_and_a_bad_one_is_named(page, model):
    await choose(page, a_txt=b"Alpha", empty_txt=b"")
    await transfer(page, "drop", "Beta", "<b>.txt")
    await transfer(page, "paste", "Gamma", "c.txt")
    await expect(chips(page)).to_have_text(["a.txt", "empty.txt", "<b>.txt", "c.txt"])
    await expect(page.locator("#tray .failed small")).to_have_text("The file is empty.")
    await say(page, "Compare")
    await expect(page.locator("#toast")).to_contain_text("Remove what could not be attached")
    await assert_accessible(page, "main")
    await page.get_by_label("Remove empty.txt").click()

    await page.reload()
    await expect(chips(page)).to_have_text(["a.txt", "<b>.txt", "c.txt"])
    await page.press(BOX, "Enter")
    await settled(page)
    assert all(word in json.dumps(model.requests) for word in ("Alpha", "Beta", "Gamma", "Compare"))
    await expect(chips(page, "[data-role=user]")).to_have_text(["a.txt", "<b>.txt", "c.txt"])
    await assert_a_reload_shows_the_same(page)
    await expect(chips(page)).to_have_count(0)
    await assert_accessible(page, "#thread")
    async with page.expect_download() as download:
        await page.get_by_title("Download a.txt").click()
    assert (await (await download.value).path()).read_text() == "Alpha"


async def test_a_long_paste_becomes_an_attachment_and_can_be_put_back(page):
    text = "A long line, café.\n" * 300
    assert await transfer(page, "paste", text[:4000])
    assert not await transfer(page, "paste", text)
    await expect(chips(page)).to_have_text(["Pasted text.txt"])
    await page.reload()
    await page.get_by_text("Put back as text").click()
    await expect(page.locator(BOX)).to_have_value(text)
    await expect(chips(page)).to_have_count(0)


async def test_a_long_paste_that_cannot_be_uploaded_stays_as_text(page):
    await page.route("**/attachments/", lambda route: route.abort())
    await transfer(page, "paste", "x" * 5000)
    await expect(page.locator(BOX)).to_have_value("x" * 5000)


async def test_send_waits_for_an_upload_and_the_outbox_keeps_it(page, server, model):
    await swallow_messages(page)
    held = asyncio.Queue()
    await page.route("**/attachments/", held.put)
    await choose(page, slow_txt=b"Slow")
    await say(page, "Here")
    await expect(page.locator("#composer.waiting .busy")).to_be_visible()
    await (await held.get()).continue_()
    await expect(chips(page, "#outbox")).to_have_text(["slow.txt"])

    again = await page.context.new_page()
    await page.close()
    await again.goto(server.url)
    await settled(again)
    assert "Slow" in model.requests[0]["messages"][-1]["content"]


async def test_an_image_waits_for_a_model_that_can_see(viewer, page, model):
    await choose(page, shot_png=png())
    await expect(page.locator("#blind")).to_be_visible()
    await page.press(BOX, "Enter")
    await page.select_option("[name=agent]", "viewer")
    await expect(page.locator("#blind")).to_be_hidden()
    await page.press(BOX, "Enter")
    await settled(page)
    [request] = model.requests
    assert request["messages"][-1]["content"][1]["type"] == "image_url"
    await assert_a_reload_shows_the_same(page)
    await expect(page.locator("[data-role=user] img")).to_have_js_property("naturalWidth", 8)


async def test_a_withdrawn_message_gives_its_attachments_back(page, model):
    model.reply("Wait", gate := Gate())
    await say(page, "First")
    await page.wait_for_url("**/c/*/")
    await choose(page, a_txt=b"Alpha")
    await say(page, "Second")
    await page.get_by_text("Withdraw").click()
    await expect(page.locator(BOX)).to_have_value("Second")
    await expect(chips(page)).to_have_text(["a.txt"])
    gate.open()
    await page.press(BOX, "Enter")
    await settled(page, 2)
    assert "Alpha" in model.requests[1]["messages"][-1]["content"]


async def test_large_files_are_read_first_and_one_that_fails_says_why(page, model):
    lines = [f"Entry {number} of the pump's log" for number in range(9000)]
    await choose(page, pump_log="\n".join(lines).encode(), cut_json=json.dumps(lines).encode()[:-1])
    await say(page, "Summarise this")
    await settled(page)
    assert "Entry 0 of" in model.requests[0]["messages"][-1]["content"]
    await expect(page.locator("[data-role=user] .failed")).to_contain_text("could not read it")
    await assert_a_reload_shows_the_same(page)
