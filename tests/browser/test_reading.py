"""What an answer can hold, and what the page weighs."""

import pytest
from playwright.async_api import expect

from tests.browser.actions import answer, assert_a_reload_shows_the_same, assert_accessible, say, settled
from tests.rendering.page import tokens

pytestmark = pytest.mark.asyncio(loop_scope="package")

SCRIPT_BYTES = 100_000
CODE = "if a < b:\n    print('&')"
WIDE = "|".join(f"column{number}" for number in range(12))
ANSWER = rf"""For $2 or $3, solve $ax^2 + bx + c = 0$:
$$
x = \frac{{-b \pm \sqrt{{b^2 - 4ac}}}}{{2a}}
+ {" + ".join("abcdefghijklmnopqrstuvwxyz")}
$$

```python
{CODE}
```

|{WIDE}|
|{"-|" * 12}

- [x] done
- [ ] open

1. שלום עולם
"""


async def test_code_maths_tables_tasks_and_right_to_left_on_a_phone(page, model):
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await page.set_viewport_size({"width": 360, "height": 640})
    model.reply(*tokens(ANSWER))
    await say(page, "Show me.")
    await settled(page)
    shown = answer(page)

    await expect(shown).to_contain_text("For $2 or $3")
    kinds = await shown.locator("mfrac, msup").evaluate_all("all => all.map(e => e.constructor.name)")
    assert kinds == ["MathMLElement"] * 3
    for wide in [shown.locator(".table-scroll"), shown.locator(".formula.display")]:
        assert await wide.evaluate("e => e.scrollWidth > e.clientWidth")
    assert await page.evaluate("scroller.scrollWidth <= scroller.clientWidth")
    await expect(shown.get_by_role("checkbox", name="Done")).to_be_checked()
    await expect(shown.locator("ol")).to_have_css("direction", "rtl")
    await assert_accessible(page, "#thread")
    await assert_a_reload_shows_the_same(page)

    await page.evaluate("window.pasted = navigator.clipboard.readText.bind(navigator.clipboard); 0")
    for over_plain_http in [False, True]:
        if over_plain_http:
            await page.evaluate("navigator.clipboard.writeText('')")
            await page.evaluate("delete Navigator.prototype.clipboard")
        await shown.get_by_role("button", name="Copy", exact=True).click()
        await expect(shown.get_by_role("button", name="Copied")).to_be_visible()
        assert await page.evaluate("pasted()") == CODE


async def test_the_page_loads_little_javascript(page, model):
    model.reply("Hello.")
    await say(page, "Hello?")
    await settled(page)
    await page.reload()
    scripts = await page.evaluate("""performance.getEntriesByType("resource")
        .filter(({name}) => name.endsWith(".js")).map(({name}) => name)""")
    assert any("htmx" in script for script in scripts)
    sizes = [len(await (await page.request.get(script)).body()) for script in scripts]
    assert sum(sizes) <= SCRIPT_BYTES
