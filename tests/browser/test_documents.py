"""The Documents page and citations, in a browser."""

import re

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.browser.actions import (
    answer,
    ask,
    assert_a_reload_shows_the_same,
    assert_accessible,
    completed,
    members,
    settled,
)
from tests.support.model_server import Call, Gate
from tests.support.pdfs import pdf

pytestmark = pytest.mark.asyncio(loop_scope="package")

LEAVE = "How many days of annual leave do staff get?"
FILES = {
    "leave.pdf": pdf("Welcome to the firm.", "Staff get 25 days of annual leave."),
    "parking.md": b"Some filler.\n" * 700 + b"\n# Parking\n\nThe garage opens at six.\n",
}
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    dataTransfer.items.add(new File([new Uint8Array(50 * 2 ** 20 + 1)], "<b>huge.txt"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def chosen(files):
    return [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]


@pytest_asyncio.fixture(scope="module", loop_scope="package", autouse=True)
async def collection(browser, session, server):
    """The address of the owner's collection of FILES, which is made and deleted as a person would."""
    tab = await browser.new_page(storage_state=session)
    await tab.goto(server.url)
    await tab.get_by_role("link", name="Documents").click()
    await tab.wait_for_selector(".start")
    await assert_accessible(tab)
    await tab.get_by_role("link", name="New collection").click()
    await tab.get_by_label("Name", exact=True).fill("my notes")
    await tab.keyboard.press("Enter")
    await tab.set_input_files("#upload[data-ready] [type=file]", chosen(FILES))
    await expect(tab.locator("[data-state=ready]")).to_have_count(len(FILES))
    yield tab.url
    await tab.get_by_label("Delete collection").click()
    await tab.locator("dialog .danger").click()
    await expect(tab.locator(".start")).to_be_visible()
    await tab.close()


async def test_files_are_dropped_refused_by_name_searched_and_deleted_on_a_phone(page, collection):
    await page.goto(collection)
    await page.set_viewport_size({"width": 360, "height": 700})
    await page.set_input_files("[type=file]", chosen({"old.zip": b"PK", "torn.pdf": b"%PDF-"}))
    await expect(page.locator("[data-state=failed]")).to_contain_text("torn.pdf")
    await expect(page.locator("#notes")).to_contain_text("old.zip was not added. Files of type .zip")
    await page.evaluate(DROP, ["long" * 30 + ".txt", "Dropped."])
    await expect(page.locator("#notes")).to_have_text(
        "<b>huge.txt was not added. The file is larger than 50 MB."
    )
    await expect(page.locator("[data-state=ready]")).to_have_count(3)
    assert await page.locator("#scroller").evaluate("e => e.scrollWidth <= e.clientWidth")
    await assert_accessible(page)

    await page.get_by_label("Delete torn.pdf").click()
    await page.locator("dialog .danger").click()
    await expect(page.locator("#shelf li")).to_have_count(3)
    await expect(page.locator("#scroller")).to_be_focused()
    await page.get_by_label("Rename collection").click()
    await page.get_by_label("Name", exact=True).fill("a/b")
    await page.keyboard.press("Enter")
    await expect(page.locator("dialog .error")).to_be_visible()
    await assert_accessible(page, "#dialog")
    await page.get_by_role("button", name="Cancel").click()

    await page.get_by_role("searchbox").fill("garage")
    await page.keyboard.press("Enter")
    await page.wait_for_selector("#results")
    await assert_accessible(page, "main")
    await page.get_by_role("link", name="parking.md").click()
    await expect(page.locator(".marked", has_text="garage")).to_be_in_viewport()
    await assert_accessible(page, "main")
    await page.get_by_label("Show conversations").click()
    await expect(page.locator("#sidebar")).to_be_visible()


async def test_citations_open_their_passage_and_are_the_same_after_a_stop_a_retry_and_a_reload(page, model):
    model.reply("25 days [", "1", "], not [9] or `days[1]`.", Gate())
    model.reply(Call("grep", pattern="garage"))
    model.reply("Both [1, 2] and [1][2].")
    await ask(page, "reader", LEAVE)
    await expect(answer(page).locator(".citation")).to_have_text(["[1]"])
    await page.get_by_role("button", name="Stop").click()
    await page.get_by_role("button", name="Retry").click()
    await settled(page, runs=2)
    await expect(answer(page).locator(".citation")).to_have_text(["[1]", "[2]", "[1]", "[2]"])
    await assert_a_reload_shows_the_same(page)

    await assert_accessible(page, "#thread")
    await answer(page).locator(".citation").first.click()
    await expect(page.locator("dialog header")).to_contain_text(re.compile(r"~my-notes/leave.pdf\s+Page 2"))
    await page.keyboard.press("Escape")
    await page.locator(".sources a", has_text="parking.md").click()
    await expect(page.locator("dialog mark", has_text="garage")).to_be_in_viewport()
    await assert_accessible(page, "#dialog")
    await page.get_by_role("link", name="Open the whole document").click()
    await expect(page.locator(".marked", has_text="garage")).to_be_in_viewport()


async def test_what_a_member_read_is_cited_by_it_its_leader_and_its_council(page, model, server):
    steps = {
        "archive": [Call("ask_agent", agent="reader", task=LEAVE), "25 [1].", "It is 25 [1]."],
        "board": ["25 [1].", Call("vote", agent_id="agent1", reason="Right."), "It is 25 [1]."],
    }
    for agent, replies in steps.items():
        model.reset()
        for reply in replies:
            model.reply(reply)
        await page.goto(server.url)
        await ask(page, agent, LEAVE)
        await completed(page)
        await expect(members(page, "reader").first.locator(".citation")).to_have_count(1)
        await expect(answer(page).locator(".citation")).to_have_count(1)
        await expect(page.locator(".sources a")).to_contain_text(["leave.pdf"])
        await assert_a_reload_shows_the_same(page)
