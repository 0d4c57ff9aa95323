"""A team and a council are watched at work, and finish after a crash."""

import pytest
from playwright.async_api import expect

from tests.browser.actions import (
    answer,
    ask,
    assert_a_reload_shows_the_same,
    assert_accessible,
    completed,
    members,
)
from tests.support.model_server import Call, Gate, Refuse, Think

pytestmark = pytest.mark.asyncio(loop_scope="package")

HOSTILE = "<img src=x onerror=alert(1)>"


def by_instructions(scripts):
    """Each agent's replies in order, since members' requests arrive in any."""
    replies = {instructions: iter(script) for instructions, script in scripts.items()}
    return lambda body: next(replies[body["messages"][0]["content"].splitlines()[0]])


async def assert_nothing_overflows_on_a_phone(page):
    await page.set_viewport_size({"width": 390, "height": 800})
    boxes = page.locator("html, #scroller, .work")
    assert not await boxes.evaluate_all("all => all.some(e => e.scrollWidth > e.clientWidth)")


async def test_a_team_streams_under_its_calls_and_finishes_after_a_crash(page, model, server):
    tasks = {"poet": f"A verse {HOSTILE}", "desk": "Six sevens", "clerk": "x" * 300}
    model.respond = by_instructions(
        {
            "Lead.": [[Call("ask_agent", agent=name, task=task) for name, task in tasks.items()], ["Done."]],
            "Rhyme.": [[Think("Roses?"), "Roses are", Gate()], ["Violets ", resumed := Gate(), "are blue."]],
            "Pass it on.": [[Call("ask_agent", agent="sums", task="6*7")], ["It says 42."]],
            "Count.": [[Call("calculate", expression="6*7")], ["Forty", Gate()], ["Forty-two."]],
            "Ask first.": [[Refuse(401)]],
        }
    )
    await ask(page, "office", "A verse and a sum.")
    poet, sums = members(page, "poet"), members(members(page, "desk"), "sums")
    await expect(answer(poet)).to_have_text("Roses are")
    await expect(answer(sums)).to_have_text("Forty")
    await expect(members(page, "clerk").locator(".error")).to_contain_text("401")
    await poet.locator("> summary").click()

    server.kill()
    server.start()

    await expect(answer(poet)).to_have_text("Violets")
    await expect(answer(poet), "A member that the reader folded stays folded").to_be_hidden()
    await poet.locator("> summary").click()
    resumed.open()
    await completed(page)
    await expect(poet.locator(".task")).to_have_text(tasks["poet"])
    await expect(poet.locator(".prose")).to_have_text(["Roses are", "Violets are blue."])
    await expect(poet.get_by_text("Interrupted here")).to_be_visible()
    await expect(sums.locator(".prose")).to_have_text(["Forty", "Forty-two."])
    await expect(sums.locator(".tool")).to_have_count(1)
    await expect(answer(page)).to_have_text("Done.")
    await assert_a_reload_shows_the_same(page)
    await assert_nothing_overflows_on_a_phone(page)
    await assert_accessible(page, "#thread")


async def test_a_council_sits_side_by_side_and_finishes_its_vote_after_a_crash(page, model, server):
    def vote(label, reason):
        return [Call("vote", agent_id=label, reason=reason)]

    model.respond = by_instructions(
        {
            "Count.": [["It is ", go := Gate(), "41."], vote("agent1", "Mine."), vote("agent2", HOSTILE)],
            "Rhyme.": [
                ["It is ", go, "forty."],
                ["Hm", Gate()],
                [Call("new_answer", content="It is **42**.")],
                vote("agent2", "It is right."),
                ["Six sevens are 42."],
            ],
            "Doubt.": [[Refuse(401)]],
        }
    )
    await ask(page, "panel", "Six sevens?")
    await expect(page.locator(".seat .prose")).to_have_text(["It is", "It is"])
    left, right = [await members(page, name).bounding_box() for name in ("sums", "poet")]
    assert left["y"] == right["y"]
    go.open()
    await expect(page.get_by_text("Mine.").last).to_be_visible()
    await expect(page.get_by_text("Hm", exact=True)).to_be_visible()

    server.kill()
    server.start()

    await completed(page)
    states = ["Done", "Done", "Dropped", "For sums", "New answer", "For poet", "For poet"]
    await expect(page.locator(".seat > summary .state")).to_contain_text(states)
    await expect(page.locator(".seat .prose strong")).to_have_text("42")
    await expect(page.locator(".reason:visible")).to_have_text(["Mine.", HOSTILE, "It is right."])
    await expect(page.locator(".verdict")).to_have_text("poet wins with 2 of 2 votes.")
    await expect(page.locator(".tally dd")).to_have_text(["chosen by sums, poet", "was dropped"])
    await expect(answer(page)).to_have_text("Six sevens are 42.")
    await assert_a_reload_shows_the_same(page)
    await assert_nothing_overflows_on_a_phone(page)
    await assert_accessible(page, "#thread")
