"""What a turn shows besides text, over the page's socket and after a reload."""

import json

import pytest

from chatapp.agents import chat_models
from chatapp.engine.messages import RESERVED_NAMES
from chatapp.models import Agent
from chatapp.models.transactions import borrow
from chatapp.rendering.structured import table
from tests.support.mcp_server import StdioServer
from tests.support.model_server import Call, Refuse
from tests.web.pages import drawn, html_until, page_socket

HOSTILE = "</template><script>alert(1)</script>"
ESCAPED = "&lt;/template&gt;&lt;script&gt;alert(1)&lt;/script&gt;"


@pytest.fixture
async def page(served, api):
    _, connection = await page_socket(api.user)
    async with connection as opened:
        yield opened


async def change_assistant(**fields):
    await borrow(Agent.objects.filter(name="assistant").update, **fields)


async def live_and_reloaded(page, user, content, after=None, **fields):
    receipt = await page.send(content, after, **fields)
    ended = f'data-id="run-{receipt["run_id"]}"><i data-run-status="completed"'
    return await html_until(page, ended), await drawn(user, receipt)


async def test_a_structured_answer_is_a_table_of_text(page, served, owner):
    await change_assistant(output_schema={"type": "object"})
    served.reply(HOSTILE)
    served.reply(json.dumps({HOSTILE: HOSTILE}))
    for html in await live_and_reloaded(page, owner, "Fill it in."):
        assert f'<th scope="row">{ESCAPED}</th><td>{ESCAPED}</td>' in html
        assert "The model was corrected" in html
        assert HOSTILE not in html


@pytest.mark.parametrize(
    ("value", "part"),
    [
        (False, "<td>false</td>"),
        ([], "[]"),
        ([{"a": 1}, {"b": None}], "<tr><td>1</td><td></td></tr><tr><td></td><td>null</td></tr>"),
        ({"a": ["<", 2]}, "<ul><li>&lt;</li><li>2</li></ul>"),
        ({"a": {"b": {"c": {"d": {"e": "<"}}}}}, "<td>{&quot;e&quot;:&quot;&lt;&quot;}</td>"),
    ],
)
def test_any_json_value_can_be_drawn(value, part):
    assert part in table(value)


async def test_a_tools_image_is_shown_without_opening_its_card(page, served, owner, tmp_path):
    await borrow(StdioServer(tmp_path).register, owner.tenant, needs_approval=False)
    await change_assistant(tools=["lab__picture"])
    served.reply(Call("lab__picture"))
    for html in await live_and_reloaded(page, owner, "Draw."):
        assert html.count('<div class="images"><img src="data:image/png;base64,iVBOR') == 1


async def test_an_answer_from_the_fallback_model_says_so(page, served, owner):
    spare, _ = await borrow(chat_models.find_or_add, owner.tenant_id, HOSTILE)
    await change_assistant(fallback_model=spare)
    served.respond = lambda body: ["Here."] if body["model"] == HOSTILE else [Refuse(503)]
    for html in await live_and_reloaded(page, owner, "Anyone?"):
        assert f"so {ESCAPED} took over" in html


@pytest.mark.parametrize(
    ("summarised", "mark"), [([HOSTILE], ESCAPED), ([Refuse(401)], "could not be summarised")]
)
async def test_the_place_where_the_history_was_shortened_is_marked(
    page, socket, served, owner, settings, summarised, mark
):
    settings.MODEL_CONTEXT_TOKENS = 4000
    served.respond = lambda body: summarised if "summarise" in body["messages"][0]["content"] else ["OK."]
    first = await socket.ask("word " * 1500)
    live, reloaded = await live_and_reloaded(page, owner, "More. " * 800, first)
    assert mark in live
    before, _, after = reloaded.partition(mark)
    assert ("OK." in before, "More." in before, "More." in after) == (True, False, True)


async def test_a_model_cannot_pose_as_a_member_or_a_tally(page, served, owner):
    served.reply(*(Call(name, stage="review", agent=HOSTILE) for name in RESERVED_NAMES))
    for html in await live_and_reloaded(page, owner, "Go."):
        assert html.count('<details class="tool"') == len(RESERVED_NAMES)


async def test_a_leaders_bad_call_is_shown_as_text(page, served, owner):
    bad = [{}, {"agent": HOSTILE, "task": HOSTILE}, {"agent": [1], "task": {"a": HOSTILE}}]
    served.reply(*(Call("ask_agent", **arguments) for arguments in bad))
    for html in await live_and_reloaded(page, owner, "Go.", agent="team"):
        assert html.count('<p class="error">') == len(bad)
        assert HOSTILE not in html


async def test_an_approval_spells_out_characters_that_would_disguise_its_arguments(socket, served, owner):
    await change_assistant(needs_approval=["echo"])
    served.reply(Call("echo", value_json=f"{HOSTILE}\u202etxt.exe"))
    receipt = await socket.send("Go.")
    await socket.until("run_waiting")
    card = (await drawn(owner, receipt)).partition('<section class="approval"')[2]
    assert rf"{ESCAPED}\u202etxt.exe" in card


async def test_only_the_owner_approves_and_steers(socket, served, owner, teammate, outsider):
    await change_assistant(needs_approval=["echo"])
    served.reply(Call("echo", value_json="1"))
    receipt = await socket.send("Go.")
    call_id = (await socket.until("approval_requested"))["tool_execution_id"]
    waiting = await socket.send("And then?", receipt)
    for other in (teammate, outsider):
        _, connection = await page_socket(other)
        async with connection as theirs:
            replies = [
                await theirs.request("approve", tool_execution_id=call_id, approved=True, always=True),
                await theirs.request("steer", run_id=waiting["run_id"]),
                await theirs.request("cancel", run_id=waiting["run_id"]),
            ]
        assert [reply["code"] for reply in replies] == ["not_found"] * 3
    html = await drawn(owner, receipt)
    assert f"approval-{call_id}" in html
    assert "Waiting its turn" in html
