"""An `/embeddings` endpoint that gives each text a random vector, always the same."""

import socket
from random import Random

from aiohttp import web

DIMENSIONS = 384


def vector_of(text: str) -> list[float]:
    random = Random(text)
    return [random.gauss() / DIMENSIONS**0.5 for _ in range(DIMENSIONS)]


async def _embed(request: web.Request) -> web.Response:
    texts = (await request.json())["input"]
    return web.json_response({"data": [{"embedding": vector_of(text)} for text in texts]})


def main() -> None:
    app = web.Application()
    app.router.add_post("/v1/embeddings", _embed)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"serving http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    web.run_app(app, sock=listener, print=None)


if __name__ == "__main__":
    main()
