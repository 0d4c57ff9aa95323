"""An answer is never lost."""

import pytest
from playwright.async_api import expect

from tests.browser.actions import answer, assert_a_reload_shows_the_same, messages, say, settled
from tests.browser.line import Line
from tests.support.model_server import Call, Drop, Finish, Gate, Refuse, Think

pytestmark = pytest.mark.asyncio(loop_scope="package")


async def test_a_phase_split_turn_with_a_reload_and_a_second_tab_in_mid_answer(page, model):
    model.reply(Think("A sum, "), 0.06, Think("then."), "Let me check.", Call("calculate", expression="6*7"))
    model.reply("Once more.", Call("calculate", expression="1/0"))
    model.reply("It is **fo", first := Gate(), "rty-two**:\n\n```python\nx = ", second := Gate(), "42\n```\n")
    await page.get_by_role("button", name="What is six times seven?").click()
    await expect(answer(page)).to_contain_text("It is")

    await page.reload()
    assert (await messages(page))[-1][:2] == ("post", "streaming")
    first.open()
    await expect(answer(page).locator("strong")).to_have_text("forty-two")
    other_tab = await page.context.new_page()
    await other_tab.goto(page.url)
    second.open()

    for tab in (page, other_tab):
        await settled(tab)
        assert await messages(tab) == [
            ("user", "complete", "What is six times seven?"),
            ("pre", "complete", "Let me check."),
            ("tool", "complete", "calculate"),
            ("during", "complete", "Once more."),
            ("tool", "complete", "calculate"),
            ("post", "complete", "It is forty-two:\nx = 42"),
        ]
    await assert_a_reload_shows_the_same(page)


async def test_a_turn_watched_from_start_to_end_is_what_a_reload_draws(page, model, latch):
    model.reply(
        start := Gate(), "Paying.", 0.06, Think("\nSure <b>?"), Call("pay", path=latch.path), Call("x")
    )
    model.reply("| a |\n|---|\n", 0.06, "| <i> |\n\n- one\n", 0.06, "- tw", Finish("length"))
    await say(page, "Pay.")
    await expect(page.locator(".working")).to_be_visible()
    start.open()
    card = page.locator("[data-role=tool]").first
    await expect(card).to_contain_text("Running")
    await expect(page.get_by_text("Sure <b>?")).to_be_hidden()
    await card.locator("summary").click()
    latch.release()
    await expect(card.get_by_text("done latch")).to_be_visible()
    await card.locator("summary").click()
    await expect(page.locator(".note").get_by_text("Cut short")).to_be_visible()
    await settled(page)
    await assert_a_reload_shows_the_same(page)


async def test_after_a_dropped_socket_the_page_catches_up_with_nothing_twice(page, model):
    await (line := Line()).attach(page)
    await say(page, "First.")
    await settled(page)
    model.reply("One", first := Gate(), " two", second := Gate(), " three")
    await say(page, "Count.")
    await expect(answer(page)).to_have_text("One")
    line.silent = True
    first.open()
    await say(page, "Sent, but never confirmed.")
    await expect(page.locator("#outbox")).to_contain_text("never confirmed")
    await line.route.close()
    await expect(answer(page)).to_have_text("One two")
    second.open()
    await settled(page, 3)
    assert [text for *_, text in await messages(page)] == [
        *("First.", "OK.", "Count.", "One two three", "Sent, but never confirmed.", "OK.")
    ]


async def test_a_line_that_only_looks_open_is_replaced(page, model):
    await page.clock.install()
    await (line := Line()).attach(page)
    model.reply("Before sleep", gate := Gate(), ", and after.")
    await say(page, "Go.")
    await expect(answer(page)).to_have_text("Before sleep")
    line.silent = True
    gate.open()
    await page.clock.run_for(40_000)
    await expect(answer(page)).to_have_text("Before sleep, and after.")


async def test_a_page_whose_first_socket_fails_keeps_trying(page):
    await page.add_init_script(
        "let tries = 0; const Real = WebSocket;"
        "WebSocket = class extends Real { constructor(url) { super(tries++ < 2 ? url + 'nowhere' : url) } }"
    )
    await page.reload()
    await say(page, "Patience.")
    await expect(answer(page)).to_have_text("OK.")


async def test_the_page_rides_out_a_crash_and_sends_what_was_typed_meanwhile(page, model, server):
    model.reply("Half an", Gate())
    model.reply("A whole answer.")
    await say(page, "Go.")
    await expect(answer(page)).to_have_text("Half an")
    server.kill()
    try:
        await expect(page.get_by_text("Reconnecting")).to_be_visible()
        await say(page, "Still there?")
    finally:
        server.start()
    await settled(page, 2)
    assert (await messages(page))[1:] == [
        ("complete", "interrupted", "Half an"),
        ("complete", "complete", "A whole answer."),
        ("user", "complete", "Still there?"),
        ("complete", "complete", "OK."),
    ]
    await assert_a_reload_shows_the_same(page)


async def test_when_the_model_is_down_the_page_says_so_and_retry_works(page, model):
    model.reply(Refuse(503))
    model.reply(Refuse(401))
    model.reply("Half", Drop())
    await say(page, "Anyone?")
    await expect(page.locator(".working")).to_contain_text("Trying again")
    await expect(page.locator(".failure")).to_contain_text("401")
    await page.get_by_role("button", name="Retry").click()
    await settled(page, 2)
    await page.get_by_role("button", name="Retry").click()
    await settled(page, 3)
    assert [row[1:] for row in await messages(page)] == [
        ("complete", "Anyone?"),
        ("failed", "Half"),
        ("complete", "OK."),
    ]
    await expect(page.get_by_role("button", name="Retry")).to_have_count(0)
    await assert_a_reload_shows_the_same(page)


async def test_stop_and_follow_ups(page, model):
    model.reply("Once upon", Gate())
    await say(page, "A story.")
    await expect(answer(page)).to_have_text("Once upon")
    await say(page, "Second thoughts.")
    await say(page, "Something else.")
    await page.get_by_role("button", name="Withdraw").first.click()
    await expect(page.locator("textarea")).to_have_value("Second thoughts.")
    await page.get_by_role("button", name="Stop").click()
    await expect(page.locator("textarea")).to_be_focused()
    await settled(page, 2)
    assert [row[1:] for row in await messages(page)] == [
        *[
            ("complete", "A story."),
            ("cancelled", "Once upon"),
            ("complete", "Something else."),
            ("complete", "OK."),
        ]
    ]
    await expect(page.get_by_role("button", name="Stop")).to_have_count(0)
    await assert_a_reload_shows_the_same(page)


async def test_a_reply_with_only_thinking_says_so(page, model):
    model.reply(Think("Hm."))
    model.reply(Think("Hm."), 0.06, "Yes.")
    await say(page, "Well?")
    await settled(page)
    await say(page, "And now?")
    await settled(page, 2)
    await expect(page.locator(".status > .aside")).to_have_text(["The model wrote no answer."])
    await assert_a_reload_shows_the_same(page)


async def test_what_the_reader_opened_stays_open_after_a_reconnect(page, model):
    await (line := Line()).attach(page)
    model.reply(Think("A sum."), Call("calculate", expression="6*7"), Call("calculate", expression="1+1"))
    model.reply("One", gate := Gate(), " two")
    await say(page, "Go.")
    await expect(answer(page)).to_have_text("One")
    for card in (0, 1, 2, 2):
        await page.locator("#thread summary").nth(card).click()
    line.silent = True
    gate.open()
    await line.route.close()
    await settled(page)
    assert await page.locator("#thread details").evaluate_all("all => all.map(e => e.open)") == [
        True,
        True,
        False,
    ]
