"""Bringing a history along, and taking it away, in a browser."""

import json
import zipfile

import pytest
from playwright.async_api import expect

from tests.browser.actions import assert_accessible
from tests.porting.samples import talk, zipped

pytestmark = pytest.mark.asyncio(loop_scope="package")

CHATS = [talk("From elsewhere", "Capital of Norway?", "**Oslo.**"), {"title": "<b>Bad</b>", "mapping": 7}]


async def test_an_export_is_imported_reported_continued_and_exported(page, server, model):
    async def choose(name, content):
        await page.get_by_label("Choose an export").set_input_files(
            {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        )

    await page.goto(f"{server.url}/account/data/")
    await choose("letter.txt", b"Dear all,")
    await expect(page.get_by_role("alert")).to_contain_text("Expected an export of ChatGPT")

    await choose("export.zip", zipped({"conversations.json": CHATS}))
    await expect(page.get_by_role("button", name="Stop")).to_be_visible()
    finished = "Finished: 1 conversation added, 1 not imported."
    await expect(page.locator("#announcement")).to_contain_text(finished, timeout=60_000)
    await expect(page.get_by_role("listitem")).to_contain_text("<b>Bad</b> mapping")
    await assert_accessible(page)

    async with page.expect_download() as download:
        await page.get_by_role("link", name="ZIP, with attachments").click()
    with zipfile.ZipFile(await (await download.value).path()) as archive:
        conversations = json.loads(archive.read("conversations.json"))["conversations"]
    assert "From elsewhere" in [each["title"] for each in conversations]

    await page.get_by_role("link", name="Go to your conversations").click()
    await page.wait_for_url(f"{server.url}/")
    await page.keyboard.press("Control+k")  # It is old, and so may be pages down the list.
    await page.keyboard.type("Oslo")
    await page.get_by_role("dialog").get_by_text("From elsewhere").first.click()
    await expect(page.locator("[data-role=assistant] strong")).to_have_text("Oslo.")
    model.reply("Stockholm.")
    await page.fill("textarea[name=content]", "And of Sweden?")
    await page.keyboard.press("Enter")
    await expect(page.locator("[data-role=assistant][data-status=complete]").last).to_contain_text(
        "Stockholm."
    )
