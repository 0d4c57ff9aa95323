from uuid import uuid4

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.browser.actions import ask, assert_accessible, choose, say, settled
from tests.support.model_server import Call, Gate
from tests.support.server import PASSWORD

pytestmark = pytest.mark.asyncio(loop_scope="package")

SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest_asyncio.fixture(loop_scope="package")
async def post(page, server):
    """Signs the page in as someone with an empty list, and posts to their API."""
    token = server.add_user(name := uuid4().hex)
    await page.context.clear_cookies()
    await page.goto(server.url)
    await page.fill("[name=login]", name)
    await page.fill("[name=password]", PASSWORD)
    await page.keyboard.press("Enter")
    await page.wait_for_selector("textarea")

    async def post(path, **body):
        headers = {"Authorization": f"Bearer {token}"}
        reply = await page.request.post(f"{server.url}/api/v1/{path}", data=body, headers=headers)
        assert reply.ok
        return await reply.json()

    return post


def row(page, title):
    return page.locator(".listed", has=page.get_by_text(title, exact=True))


async def test_the_list_and_the_tabs_title_show_what_runs_waits_and_is_unread(page, model, post):
    model.reply(gate := Gate(), "Done.")
    started = await post("conversations", title="By the API")
    await post(f"conversations/{started['id']}/messages", content="Go.")
    await expect(row(page, "By the API").get_by_label("Answering")).to_be_visible()
    await expect(page.get_by_role("heading", name="Today")).to_be_visible()
    gate.open()
    await expect(row(page, "By the API").get_by_label("Unread")).to_be_visible()

    other_tab = await page.context.new_page()
    await other_tab.goto(f"{page.url}c/{started['id']}/")
    await expect(row(page, "By the API").get_by_label("Unread")).to_have_count(0)

    model.reply(Call("calculate", expression="6*7"))
    await ask(page, "clerk", "Sums")
    await expect(page).to_have_title("● Approval needed · Sums · chatapp")
    await expect(row(other_tab, "Sums").get_by_label("Waiting for approval")).to_be_visible()
    await assert_accessible(other_tab, "#sidebar, #done, #dialog")
    await page.evaluate(SET_HIDDEN, True)
    await page.get_by_role("button", name="Approve", exact=True).click()
    await expect(page).to_have_title("● Answer ready · Sums · chatapp")
    await expect(row(other_tab, "Sums").get_by_label("Unread")).to_be_visible()
    await page.evaluate(SET_HIDDEN, False)
    await expect(page).to_have_title("Sums · chatapp")
    await expect(other_tab.locator(".sign")).to_have_count(0)

    await say(other_tab, "Again.")
    await settled(other_tab, 2)
    await expect(page.locator(".listed")).to_have_text(["By the API", "Sums"])


async def test_conversations_are_pinned_filed_archived_and_deleted_in_bulk(page, server, post):
    for number in range(55):
        await post("conversations", title=f"Chat {number}")
    await page.reload()
    await expect(page.locator(".listed")).to_have_count(50)
    await page.locator("#shelf-recent .loading").scroll_into_view_if_needed()
    await expect(page.locator(".listed")).to_have_count(55)
    await expect(page.get_by_role("heading", name="Today")).to_have_count(1)

    await choose(row(page, "Chat 0"), "Pin")
    await expect(page.locator("#shelf-pinned .listed")).to_have_text(["Chat 0"])
    await choose(row(page, "Chat 54"), "Select")
    await row(page, "Chat 53").get_by_role("link").click()
    await assert_accessible(page, "#sidebar, #done, #dialog")
    await page.get_by_role("button", name="Move to folder").click()
    await page.get_by_role("dialog").get_by_label("New folder").fill("<i>Work</i>")
    await page.keyboard.press("Enter")
    await page.locator("summary", has_text="<i>Work</i>").click()
    filed = page.locator("details", has_text="Work").locator(".listed")
    await expect(filed).to_have_text(["Chat 54", "Chat 53"])

    await choose(row(page, "Chat 53"), "Archive")
    await page.locator("summary", has_text="Archived").click()
    await expect(page.locator("#shelf-archive .listed")).to_have_text(["Chat 53"])
    await choose(row(page, "Chat 53"), "Unarchive")
    await expect(filed).to_have_text(["Chat 54", "Chat 53"])

    await choose(row(page, "Chat 54"), "Select")
    await page.get_by_role("button", name="Select all").click()
    await page.get_by_role("button", name="Delete").click()
    await expect(page.locator("#done")).to_contain_text("2 conversations deleted.")
    await expect(filed).to_have_count(0)
    await assert_accessible(page, "#sidebar, #done, #dialog")
    await page.keyboard.press("Enter")  # Undo has the focus.
    await expect(filed).to_have_count(2)

    await page.goto(f"{server.url}/documents/")  # It has no socket.
    await page.get_by_role("button", name="Edit the folder").click()
    await page.get_by_role("button", name="Delete this folder").click()
    await expect(page.locator("#shelf-recent .listed").first).to_have_text("Chat 54")


async def test_the_open_conversation_is_tidied_from_its_own_menu_and_an_undo_reopens_it(page, server, post):
    async def pick(option):
        await page.get_by_role("button", name="Conversation menu").click()
        await page.locator("#heading-menu").get_by_role("button", name=option, exact=True).click()

    invitation = page.get_by_role("link", name="Import from ChatGPT")
    await expect(invitation).to_be_visible()
    address = f"{server.url}/c/{(await post('conversations', title='Old'))['id']}/"
    await page.goto(address)
    await expect(invitation).to_be_hidden()

    await pick("Rename")
    await page.get_by_role("dialog").get_by_label("Name").fill("New")
    await page.keyboard.press("Enter")
    await expect(page).to_have_title("New · chatapp")
    await pick("Archive")
    await expect(page.locator("#heading-menu [value=unarchive]")).to_be_attached()
    await pick("Unarchive")
    await expect(row(page, "New")).to_be_visible()
    await pick("Move to folder")
    await page.get_by_role("dialog").get_by_label("New folder").fill("Work")
    await page.keyboard.press("Enter")
    await expect(page.locator("#done")).to_contain_text("Conversation moved.")

    await pick("Delete")
    await expect(page).to_have_url(f"{server.url}/")
    await page.get_by_role("button", name="Undo").click()
    await expect(page).to_have_url(address)
