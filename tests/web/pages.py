"""The page and its socket, without a browser."""

from django.test import Client

from chatapp.models.transactions import borrow
from tests.support import sockets

OURS = {"Host": "localhost:8000", "Origin": "http://localhost:8000"}


async def page_socket(user, headers=OURS):
    client = Client()
    await borrow(client.force_login, user)
    return client, sockets.in_process(
        "/ws/page/", headers | {"Cookie": f"sessionid={client.cookies['sessionid'].value}"}
    )


async def html_until(socket, text):
    while text not in (html := "".join(event.get("html", "") for event in socket.events)):
        await socket.frame()
    return html


async def drawn(user, receipt):
    """The conversation's page, as a reload draws it."""
    client = Client()
    await borrow(client.force_login, user)
    return (await borrow(client.get, f"/c/{receipt['conversation_id']}/")).text
