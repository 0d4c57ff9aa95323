"""What a person does and sees on the chat page."""

from axe_playwright_python.async_playwright import Axe
from playwright.async_api import expect

_MESSAGES = """elements => elements.map(e => [
    e.dataset.phase ?? e.dataset.role,
    e.dataset.status,
    (e.querySelector(".prose, .tool-name") ?? e).textContent.trim()
])"""
# Elements, attributes and text, without the white space between tags.
_OUTLINE = """() => (function outline(node) {
    if (node instanceof Text) return node.data.trim() ? [node.data.trim()] : [];
    const attributes = [...node.attributes]
        .filter(a => a.name !== "class" || a.value).map(a => `${a.name}=${a.value}`);
    return [`<${node.localName} ${attributes.sort()}>`, ...[...node.childNodes].flatMap(outline)];
})(document.getElementById("thread"))"""
_EVERY_RULE = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
_COLOUR_RULES = ["color-contrast", "link-in-text-block"]
_SCAN = """async ([part, runOnly]) => {
    for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
    const { violations } = await axe.run(part ?? document, { runOnly, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes.map((n) => `${id}: ${n.html} ${n.failureSummary}`));
}"""


async def say(page, text):
    await page.wait_for_load_state()  # Unlike a person, Playwright can type before the page is drawn.
    await page.fill("textarea[name=content]", text)
    await page.press("textarea[name=content]", "Enter")


async def ask(page, agent, text):
    await page.select_option("[name=agent]", agent)
    await say(page, text)


async def choose(row, option):
    """From the menu of a row of the sidebar."""
    await row.hover()
    await row.get_by_role("button", name="Options").click()
    await row.page.locator("#listed-menu").get_by_role("button", name=option, exact=True).click()


async def settled(page, runs=1):
    await expect(page.locator(".run")).to_have_count(runs)
    await expect(page.locator(".working")).to_have_count(0)


async def completed(page):
    """The only turn's own run, whatever its members' did."""
    await expect(page.locator(".turn > .run")).to_have_attribute("data-run-status", "completed")


async def messages(page):
    return [tuple(row) for row in await page.locator("[data-message-id]").evaluate_all(_MESSAGES)]


def answer(page):
    return page.locator("[data-role=assistant] .prose").last


def members(page, name):
    return page.locator(f".member:has(> summary > .tool-name:text-is('{name}'))")


async def assert_a_reload_shows_the_same(page):
    live = await page.evaluate(_OUTLINE)
    await page.reload()
    assert await page.evaluate(_OUTLINE) == live


async def assert_accessible(page, part=None):
    """WCAG 2.2 AA and axe-core's best practices. The dark theme differs only in its colours."""
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(Axe().axe_script)
    for scheme, rules in ("dark", _COLOUR_RULES), ("light", _EVERY_RULE):
        await page.emulate_media(color_scheme=scheme)
        violations = await page.evaluate(_SCAN, [part, rules])
        assert not violations, "\n".join([f"In the {scheme} theme:", *violations])
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
