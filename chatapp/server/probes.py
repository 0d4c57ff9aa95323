"""A worker's small listener, for `/healthz`, `/readyz` and `/metrics`."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from chatapp.api import health


@asynccontextmanager
async def serving(listener: socket.socket) -> AsyncIterator[None]:
    runner = web.ServerRunner(web.Server(_answer, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()


async def _answer(request: web.BaseRequest) -> web.Response:
    headers = {name.lower(): value for name, value in request.headers.items()}
    response = await health.answer(request.method, request.path, headers)
    return web.Response(status=response.status_code, body=response.content, headers=dict(response.items()))
