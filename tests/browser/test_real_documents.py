"""From this project's manual to an answer with a source, with the real built-in model and embeddings.

It relies on nothing in the manual but that some page names the variable asked about.
"""

import pytest
from playwright.async_api import expect

from chatapp.providers.embeddings.sources import DEFAULT
from tests.browser.actions import answer, say
from tests.support.builtin_model import smollm2
from tests.support.needs import missing
from tests.support.server import ROOT, Installation

pytestmark = [pytest.mark.asyncio(loop_scope="package"), pytest.mark.timeout(1500)]

VARIABLE = "CHATAPP_DATA_DIR"
BRIEF_AGENT = "{name: assistant, collections: [manual], max_rounds: 0, max_tokens: 32, temperature: 0}"


async def test_the_manual_is_ingested_and_an_answer_has_a_source_that_opens(browser, tmp_path):
    models = {"CHATAPP_LOCAL_MODEL": smollm2(), "CHATAPP_EMBEDDING_MODEL": DEFAULT}
    (agents := tmp_path / "agents.yaml").write_text(BRIEF_AGENT)
    with Installation(tmp_path / "data", **models) as server:
        ingested = server.run("ingest", ROOT / "docs", "--collection", "manual", timeout=600)
        if "Full text serves alone" in ingested.stdout:
            missing(ingested.stdout)
        server.run("loadagents", agents)
        async with await browser.new_context() as context:
            page = await context.new_page()
            await page.goto(server.start().printed(r"http\S+")[0])
            await say(page, f"What does {VARIABLE} hold?")
            await expect(page.locator(".run")).to_have_count(1)
            await expect(page.locator(".working")).to_have_count(0, timeout=600_000)
            await expect(page.locator(".run")).to_have_attribute("data-run-status", "completed")
            await expect(answer(page)).not_to_be_empty()

            sources = page.locator(".sources a")
            await expect(sources.first).to_contain_text("manual/")
            for source in await sources.all():
                await source.click()
                if VARIABLE in await page.locator("dialog[open] mark").inner_text():
                    break
                await page.keyboard.press("Escape")
                await expect(page.locator("dialog[open]")).to_have_count(0)
            else:
                pytest.fail(f"None of these names {VARIABLE}: {await sources.all_inner_texts()}")
            await page.get_by_role("link", name="Open the whole document").click()
            await expect(page.locator(".marked", has_text=VARIABLE).first).to_be_visible()
