import asyncio
from contextlib import suppress

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.support.chromium import chromium
from tests.support.model_server import ScriptedModel
from tests.support.server import PASSWORD, Installation

AGENTS = """
name: assistant
tools: [calculate, echo, pay]
examples: [What is six times seven?]
---
name: poet
description: Answers in verse.
instructions: Rhyme.
---
{name: office, kind: team, members: [clerk, desk, poet], instructions: Lead.}
---
{name: desk, kind: team, members: [sums], instructions: Pass it on.}
---
{name: panel, kind: council, members: [sums, poet, critic]}
---
{name: sums, tools: [calculate], instructions: Count.}
---
{name: critic, instructions: Doubt.}
---
{name: clerk, tools: [calculate, pay], needs_approval: [calculate, pay], instructions: Ask first.}
---
{name: reader, user_collections: true, tools: [grep]}
---
{name: archive, kind: team, members: [reader]}
---
{name: board, kind: council, members: [reader]}
"""

pytest.register_assert_rewrite("tests.browser.actions")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    model, folder = ScriptedModel(), tmp_path_factory.mktemp("browser")
    (folder / "agents.yaml").write_text(AGENTS)
    with Installation(folder / "data", model, CHATAPP_TOOL_MODULES="tests.support.tools") as installation:
        installation.model = model
        installation.token = installation.add_user("owner", agents=folder / "agents.yaml")
        yield installation.start()
    model.close()


@pytest.fixture
def model(server):
    server.model.reset()
    return server.model


@pytest_asyncio.fixture(scope="package", loop_scope="package")
async def browser():
    async with chromium() as launched:
        yield launched


@pytest_asyncio.fixture(scope="package", loop_scope="package")
async def session(browser, server):
    page = await browser.new_page()
    await page.goto(server.url)
    await page.fill("[name=login]", "owner")
    await page.fill("[name=password]", PASSWORD)
    await page.keyboard.press("Enter")
    await page.wait_for_selector("textarea")
    state = await page.context.storage_state()
    await page.close()
    return state


@pytest_asyncio.fixture(loop_scope="package")
async def page(browser, server, session, model):
    """A new chat. The test fails if a script throws or the Content-Security-Policy objects."""
    context = await browser.new_context(storage_state=session, viewport={"width": 1100, "height": 700})
    problems = []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("console", lambda line: "Security Policy" in line.text and problems.append(line.text))
    opened = await context.new_page()
    await opened.goto(server.url)
    yield opened
    with suppress(TimeoutError):  # Chromium may never confirm the closing of a tab that is navigating.
        await asyncio.wait_for(context.close(), 10)
    assert problems == []
