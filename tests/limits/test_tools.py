"""What a tool may be given, take and return."""

import gzip

import pytest

from chatapp import models
from chatapp.tools.mcp.secrets import seal
from tests.limits.server import until
from tests.limits.table import case, trial, trials
from tests.support.indexed import publish
from tests.support.mcp_server import HttpServer
from tests.support.model_server import Call


@trial("a tool's call", "engine.tool.TOOL_SECONDS")
def test_a_calls_time(door, most, latch):
    receipt = door.begin_calls(Call("pay", path=latch.path))
    until(lambda: latch.calls)
    door.server.skip(most + 1)
    door.failed(*door.results(receipt))


@trial("calls of tools that are not `async`, at once in a process", "engine.threads.MOST")
def test_threads(door, most, latch):
    held = []
    try:
        for half in (1, 2):
            held.append(door.begin_calls(*[Call("block", path=latch.path)] * (most // 2)))
            until(lambda half=half: latch.calls == half * most // 2)
        door.failed(door.call("block", path=latch.path))
    finally:
        latch.release()
    assert {each["content"] for receipt in held for each in door.results(receipt)} == {"Done."}


@trial("a tool's result", "core.limits.TOOL_RESULT_CHARS")
def test_a_result(door, row, most):
    whole, cut = (door.call("echo", value_json='"x"', times=size) for size in (most, most + 1))
    assert [(len(each["content"]), each["truncated"]) for each in (whole, cut)] == [
        (most, False),
        (most, True),
    ]
    row.hears(cut["content"])


@trial("a result's pictures", "core.limits.TOOL_IMAGES", "core.limits.TOOL_IMAGE_CHARS")
def test_pictures(door, row):
    count, chars = row.values
    for sizes, kept in [([4] * (count + 1), count), ([chars, chars + 1], 1)]:
        result = door.call("pictures", sizes=sizes)
        row.hears(result["content"])
        assert len(result["images"]) == kept


@trials(
    "tool, arguments",
    case(
        "`calculate`: an expression",
        ["tools.expressions.CHARS"],
        "calculate",
        lambda n: {"expression": "1" * n},
    ),
    case(
        "`calculate`: nesting",
        ["tools.expressions.DEPTH"],
        "calculate",
        lambda n: {"expression": "(" * (n - 1) + "1" + ")" * (n - 1)},
    ),
    case(
        "`calculate`: any number on the way",
        ["tools.numbers.DIGITS"],
        "calculate",
        lambda n: {"expression": f"10^{n - 1}"},
    ),
    case(
        "`calculate`: all numbers together",
        ["tools.expressions.LONGEST_NUMBERS"],
        "calculate",
        lambda n: {"expression": "+".join(["0*10^9990"] * n)},
    ),
    case(
        "`calculate`: an angle",
        ["tools.arithmetic._LARGEST_ANGLE"],
        "calculate",
        lambda n: {"expression": f"sin({n})"},
    ),
    case(
        "`run_python`: code",
        ["tools.python.CODE_CHARS"],
        "run_python",
        lambda n: {"code": "1 #".ljust(n, "x")},
    ),
)
def test_an_argument(door, most, tool, arguments):
    at, past = door.results(door.begin_calls(*(Call(tool, **arguments(n)) for n in (most, most + 1))))
    assert at["tool_status"] == "success", at["content"]
    door.failed(past)


@trials(
    "code",
    case("`run_python`: memory", ["tools.sandbox.MEMORY_BYTES"], "len('x' * {past})"),
    case("`run_python`: recursion", [1000], "def f(n):\n    return n and f(n - 1)\nf({past})"),
    case(
        "`run_python`: output; the value", ["tools.sandbox.OUTPUT_CHARS"], "print('x' * {past})\n'y' * {past}"
    ),
)
def test_the_sandbox(door, row, most, code):
    result = door.call("run_python", code=code.format(past=most + 1))
    assert (result["tool_status"] == "failed") == row.error.startswith("A failed call")
    row.hears(result["content"])


@trial("`run_python`: running; more for sleeping", "tools.python.SECONDS", "tools.python._GRACE_SECONDS")
def test_the_sandboxs_time(door, row):
    receipt = door.begin_calls(Call("run_python", code="while True: pass"))
    ended = models.Message.objects.filter(run=receipt["run_id"], tool_status="failed")
    until(lambda: door.server.runs("chatapp.tools.sandbox:run") or ended.exists())
    door.server.skip(sum(row.values) + 1)
    door.failed(*door.results(receipt))


def redirects(site, count):
    address = site.serve("/0", "Here.")
    for hop in range(1, count + 1):
        address = site.serve(f"/{hop}", "", status=302, headers={"Location": address})
    return address


@trials(
    "address",
    case(
        "`fetch_url`: an address",
        ["core.http.URL_CHARS"],
        lambda site, n: (site.serve("/", "Here.") + "?").ljust(n, "x"),
    ),
    case("`fetch_url`: redirects", ["tools.web.fetch.REDIRECTS"], redirects),
    case(
        "`fetch_url`: a page, decompressed",
        ["tools.web.fetch.BODY_BYTES"],
        lambda site, n: site.serve("/", gzip.compress(b"x" * n, 1), headers={"Content-Encoding": "gzip"}),
    ),
)
def test_a_page(door, site, most, address):
    assert door.call("fetch_url", url=address(site, most))["tool_status"] == "success"
    door.failed(door.call("fetch_url", url=address(site, most + 1)))


@trial("`fetch_url`: text in a call; in all", "tools.web.fetch.PART_CHARS", "tools.web.fetch.TEXT_CHARS")
def test_a_pages_text(door, site, row):
    part, whole = row.values
    row.hears(door.call("fetch_url", url=(url := site.serve("/", "x" * (part + 1))))["content"])
    door.failed(door.call("fetch_url", url=url, start=whole))


@trial(
    "`fetch_url`: downloads at once in a process; the wait for a place; a download",
    "tools.web.fetch.AT_ONCE",
    "core.slots.WAIT_SECONDS",
    "tools.web.fetch.SECONDS",
)
def test_downloads(door, site, row):
    count, wait, seconds = row.values
    receipt = door.begin_calls(*[Call("fetch_url", url=site.stall("/"))] * (count + 1))
    until(lambda: len(site.requests) == count)
    door.server.skip(wait)
    until(models.Message.objects.filter(run=receipt["run_id"], tool_status="failed").exists)
    door.server.skip(seconds - wait + 1)
    for result in door.results(receipt):
        door.failed(result)


@pytest.fixture
def searxng(door, site):
    models.SearchService.objects.create(tenant=door.tenant, base_url=site.url, allow_private=True)
    site.serve("/search", {"results": []})
    return site


@trial("`web_search`: a query", "tools.web.search.QUERY_CHARS", "tools.web.search.QUERY_WORDS")
def test_a_query(door, searxng, row):
    for unit, most in zip(["x", "x "], row.values, strict=True):
        assert door.call("web_search", query=unit * most)["tool_status"] == "success"
        door.failed(door.call("web_search", query=unit * (most + 1)))
    assert len(searxng.requests) == 2


@trial("`web_search`: the service's answer", "tools.web.hits.RESPONSE_BYTES", "tools.web.search.SECONDS")
def test_a_search_service(door, searxng, row):
    size, seconds = row.values
    searxng.serve("/search", '{"results": []}'.ljust(size + 1))
    door.failed(door.call("web_search", query="x"))
    searxng.stall("/search")
    receipt = door.begin_calls(Call("web_search", query="x"))
    until(lambda: len(searxng.requests) == 2)
    door.server.skip(seconds + 1)
    door.failed(*door.results(receipt))


@pytest.fixture
def handbook(door):
    collection = models.Collection.objects.create(tenant=door.tenant, name="handbook")
    door.agent().collections.add(collection)
    return collection


@trial("`ls`: entries", "tools.documents.listing.ENTRIES")
def test_ls(door, handbook, row, most):
    models.Document.objects.bulk_create(
        models.Document(collection=handbook, path=f"{n}.md", size=1, state="ready") for n in range(most + 1)
    )
    row.hears(door.call("ls", path="handbook")["content"])


@trial("`grep`: matches", "tools.documents.matching.MATCHES")
def test_grep(door, handbook, row, most):
    publish(handbook, "a.md", *["match\n"] * (most + 1))
    row.hears(door.call("grep", pattern="match")["content"])


@pytest.fixture(scope="module")
def mcp_server(tmp_path_factory):
    with HttpServer(tmp_path_factory.mktemp("mcp")) as running:
        yield running


@pytest.fixture
def lab(door, mcp_server):
    tools = [{"name": name, "description": "", "parameters": {}} for name in ("wait", "repeat")]
    models.McpServer.objects.create(
        tenant=door.tenant,
        name="lab",
        tools=tools,
        needs_approval=False,
        encrypted_secrets=seal(None),
        **mcp_server.fields(),
    )
    return mcp_server


@trial("MCP: a call", "McpServer.call_seconds.default")
def test_an_mcp_call(door, lab, most):
    receipt = door.begin_calls(Call("lab__wait"))
    until(lambda: "wait" in lab.events())
    door.server.skip(most + 1)
    door.failed(*door.results(receipt))


@trial("MCP: an answer", "tools.mcp.endpoint.MESSAGE_BYTES")
def test_an_mcp_answer(door, lab, most):
    door.failed(door.call("lab__repeat", text="x", times=most))
