"""The swaps in a real browser: htmx, its websocket extension and swaps.js, under a strict policy."""

import asyncio
from pathlib import Path

import django_htmx
from aiohttp import web
from aiohttp.test_utils import TestServer

from chatapp.rendering import swaps
from chatapp.rendering.markdown import render
from chatapp.rendering.stream import MarkdownStream
from tests.rendering.page import tokens
from tests.rendering.samples import TRICKY
from tests.support.chromium import chromium

PAGE = """<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<meta name="htmx-config" content='{"includeIndicatorStyles": false}'>
<script defer src="/htmx/htmx-2.js"></script><script defer src="/htmx/ext/hx-ws-2.js"></script>
<script type="module" src="/js/swaps.js"></script>
<body hx-ext="ws,swaps" ws-connect="/socket"><main id="main"></main><i id="frames"></i></body>"""

TREE = """id => {
  const tree = (node) => node.data ??
    [node.namespaceURI, node.cloneNode().outerHTML, ...[...node.childNodes].map(tree)];
  return [...document.getElementById(id).childNodes].map(tree);
}"""

SELECT = """word => {
  const texts = document.createTreeWalker(document.getElementById("live"), NodeFilter.SHOW_TEXT);
  while (!texts.nextNode().data.includes(word));
  const start = texts.currentNode.data.indexOf(word);
  getSelection().setBaseAndExtent(texts.currentNode, start, texts.currentNode, start + word.length);
}"""


class Site:
    def __init__(self):
        self.socket = web.WebSocketResponse()
        self.connected = asyncio.Event()
        self.batches = 0
        self.app = web.Application()
        self.app.router.add_get("/", self.index)
        self.app.router.add_get("/socket", self.connect)
        self.app.router.add_static("/htmx", Path(django_htmx.__file__).parent / "static/django_htmx")
        self.app.router.add_static("/js", Path(__file__).parents[2] / "static/chatapp/js")

    async def index(self, request):
        policy = {"Content-Security-Policy": "default-src 'self'; img-src data:"}
        return web.Response(text=PAGE, content_type="text/html", headers=policy)

    async def connect(self, request):
        await self.socket.prepare(request)
        self.connected.set()
        async for message in self.socket:
            await self.socket.send_str(swaps.fill("main", f"<b>{message.json()['word']}</b>"))
        return self.socket

    async def send(self, page, *frames):
        self.batches += 1
        for frame in [*frames, swaps.set_attributes("frames", {"data-batch": str(self.batches)})]:
            await self.socket.send_str(frame)
        await page.wait_for_selector(f'[data-batch="{self.batches}"]', state="attached")


async def test_swaps_in_chromium():
    site, errors = Site(), []
    async with TestServer(site.app) as server, chromium() as browser:
        page = await browser.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        await page.goto(str(server.make_url("/")))
        await site.connected.wait()

        await streams_end_as_if_rendered_whole(site, page)
        await a_selection_survives_new_text(site, page)
        await each_swap_does_its_job(site, page)
        await new_elements_are_processed_by_htmx(site, page)
    assert errors == []


async def streams_end_as_if_rendered_whole(site, page):
    for text in TRICKY:
        for start, chunks in [(0, list), (len(text) // 2, tokens)]:
            stream = MarkdownStream("live", text[:start])
            both = swaps.fill(
                "main", f'<div id="live">{stream.html}</div><div id="whole">{render(text)}</div>'
            )
            await site.send(page, both, *map(stream.feed, chunks(text[start:])), stream.finish())
            assert await page.evaluate(TREE, "live") == await page.evaluate(TREE, "whole"), text


async def a_selection_survives_new_text(site, page):
    for start, more in [
        ("Some chosen", " words, **bold**, *unclosed and a [link](/x).\nMore.\n\nNext."),
        ("Some **chosen", " words** here."),
        ("```\nchosen", " = 1\nmore\n```\nAfter."),
        ("- a\n  - chosen", " item\n  - next\n- last"),
        ("| a | b |\n|-|-|\n| chosen", " cell | `c` |\n| d | e |"),
    ]:
        stream = MarkdownStream("live", start)
        await site.send(page, swaps.fill("main", f'<div id="live">{stream.html}</div>'))
        await page.evaluate(SELECT, "chosen")
        await site.send(page, *map(stream.feed, tokens(more)), stream.finish())
        assert await page.evaluate("getSelection().toString()") == "chosen", start


async def each_swap_does_its_job(site, page):
    start = (
        '<pre id="a"></pre><table><tbody id="b"></tbody></table><p id="c"></p><p id="d"></p><p id="e"></p>'
    )
    partials = [
        swaps.fill("main", start),
        swaps.append("missing", "<p>lost</p>"),
        swaps.append("a", "\n  x"),
        swaps.append("b", "<tr><td>y</td></tr>"),
        swaps.replace("c", "<hr>"),
        swaps.remove("d"),
        swaps.set_attributes("e", {"title": '"&'}),
    ]
    await site.send(page, "".join(partials))
    assert await page.inner_html("#main") == (
        '<pre id="a">\n  x</pre><table><tbody id="b"><tr><td>y</td></tr></tbody></table>'
        '<hr><p id="e" title="&quot;&amp;"></p>'
    )


async def new_elements_are_processed_by_htmx(site, page):
    form = '<form ws-send><input name="word" value="sent"><button>Go</button></form>'
    await site.send(page, swaps.append("main", form))
    await page.click("button")
    assert await page.inner_text("#main b") == "sent"
