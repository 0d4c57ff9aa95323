import pytest

from chatapp.models.transactions import borrow
from tests.support import sockets
from tests.support.model_server import Call, Think
from tests.web.pages import OURS, html_until, page_socket


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost:8000"},
        OURS | {"Origin": "null"},
        OURS | {"Origin": "http://[bad"},
        OURS | {"Origin": "https://elsewhere.example"},
        OURS | {"Origin": "http://localhost:9000"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
    ],
)
async def test_another_site_cannot_use_a_visitors_session(served, owner, headers):
    _, connection = await page_socket(owner, headers)
    with pytest.raises(sockets.Closed):
        async with connection:
            pass


async def test_the_public_address_works_behind_a_proxy_that_rewrites_the_host(served, owner, settings):
    settings.PUBLIC_URL = "https://chat.example"
    _, connection = await page_socket(owner, OURS | {"Origin": "https://chat.example"})
    async with connection as socket:
        await socket.ok("ping")


async def test_a_stranger_and_someone_who_has_signed_out_are_refused(served, owner):
    async with sockets.in_process("/ws/page/", OURS) as socket:
        assert (await socket.frame())["code"] == "unauthorized"
    client, connection = await page_socket(owner)
    async with connection as socket:
        await socket.ok("ping")
        await borrow(client.logout)
        assert (await socket.request("send", content="Hi"))["code"] == "unauthorized"


async def test_anothers_conversation_is_not_found(socket, teammate, outsider):
    turn = await socket.ask("Secret")
    for other in (teammate, outsider):
        _, connection = await page_socket(other)
        async with connection as theirs:
            for kind, field in [("subscribe", "conversation_id"), ("cancel", "run_id"), ("retry", "run_id")]:
                assert (await theirs.request(kind, **{field: turn[field]}))["code"] == "not_found"


async def test_text_is_sent_once_and_stays_text(served, api):
    hostile = "</template><script>alert(1)</script>"
    served.reply(Think(hostile), 0.06, Think(hostile), hostile, Call(hostile, value=hostile))
    served.reply(*(step for n in range(5) for step in (f"Paragraph{n}.\n\n", 0.06)))
    _, connection = await page_socket(api.user)
    async with connection as socket:
        await socket.send(hostile)
        html = await html_until(socket, 'data-run-status="completed"')
    assert "<script>" not in html
    assert [html.count(f"Paragraph{n}.") for n in range(5)] == [1] * 5


async def test_a_page_that_comes_back_gets_only_the_turns_that_changed(socket, owner):
    old = await socket.ask("Old question")
    await socket.ask("New question", old)
    _, connection = await page_socket(owner)
    async with connection as page:
        await page.ok("subscribe", conversation_id=old["conversation_id"], after=old["seq"])
        html = await html_until(page, "New question")
    assert old["message_id"] not in html
