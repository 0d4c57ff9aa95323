"""A real MCP server, made with the SDK, in a process of its own.

    with HttpServer(folder) as server:          # or StdioServer(folder), which chatapp itself starts
        row = server.register(tenant)           # its tools are now lab__add, lab__wait, ...
        ...
        assert server.events() == ["add"]

`fields()` has the same settings for the console's form, or for a row in another process's database. Every
call is noted in a file in `folder`, so the notes outlive a kill of either side.
"""

import asyncio
import base64
import os
import shlex
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


class _Server:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.forget()

    def register(self, tenant, name="lab", secrets=None, **fields):
        """Store it and list its tools. Blocks, so async tests call it in a thread."""
        from chatapp.models import McpServer
        from chatapp.tools.mcp import servers
        from chatapp.tools.mcp.secrets import seal

        fields = self.fields() | fields
        row = McpServer.objects.create(tenant=tenant, name=name, encrypted_secrets=seal(secrets), **fields)
        servers.refresh(row)
        return row

    def events(self):
        """The name of each tool that was called, and "cancelled" for each `wait` that was."""
        return (self.folder / "events").read_text().splitlines()

    async def saw(self, event, times=1):
        async with asyncio.timeout(30):
            while self.events().count(event) < times:  # noqa: ASYNC110 (another process writes them)
                await asyncio.sleep(0.01)

    def release(self):
        """Let every `wait` return."""
        (self.folder / "released").touch()

    def forget(self):
        (self.folder / "events").write_text("")
        (self.folder / "released").unlink(missing_ok=True)


class StdioServer(_Server):
    def fields(self):
        return {"command": shlex.join([sys.executable, "-I", __file__, str(self.folder)])}


class HttpServer(_Server):
    """`url` speaks the newest protocol. See `_routes` for the other paths under `origin`."""

    def __init__(self, folder):
        super().__init__(folder)
        # Bound but not listening: the port stays ours, and refuses connections while the server is down.
        self._port = _bound(0)
        self.origin = f"http://127.0.0.1:{self._port.getsockname()[1]}"
        self.url = f"{self.origin}/mcp"
        self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()
        self._port.close()

    def fields(self):
        return {"url": self.url, "allow_private": True}

    def start(self):
        command = [sys.executable, "-I", __file__, str(self.folder), str(self._port.getsockname()[1])]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdout.readline() == b"listening\n"

    def kill(self):
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()


def _bound(port):
    bound = socket.socket()
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    bound.bind(("127.0.0.1", port))
    return bound


def _build(folder):
    from mcp import types
    from mcp.server.mcpserver import Context, Image, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    server = MCPServer("lab", log_level="CRITICAL")

    def note(event):
        with (folder / "events").open("a") as events:
            print(event, file=events)

    def header_of(context, name):
        return context.request_context.request.headers.get(name, "")

    @server.tool()
    def add(a: int, b: int) -> int:
        """Add two whole numbers."""
        note("add")
        return a + b

    @server.tool()
    def weather(city: str) -> types.CallToolResult:
        """A sentence, and more in structured form."""
        note("weather")
        sentence = types.TextContent(type="text", text="Mild.")
        return types.CallToolResult(content=[sentence], structured_content={"city": city, "degrees": 18})

    @server.tool(structured_output=False)
    def picture():
        """A caption and a <b>picture</b>."""
        note("picture")
        return ["A dot.", Image(data=PNG, format="png")]

    @server.tool(structured_output=False)
    def repeat(text: str, times: int = 1) -> str:
        """Say it again."""
        note("repeat")
        return text * times

    @server.tool()
    def fail(reason: str) -> str:
        """Report a failure."""
        note("fail")
        raise ToolError(reason)

    @server.tool()
    async def wait() -> str:
        """Return once the test says so."""
        note("wait")
        try:
            while not (folder / "released").exists():  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        except asyncio.CancelledError:
            note("cancelled")
            raise
        return "Released."

    @server.tool()
    def header(name: str, context: Context, backwards: bool = False) -> str:
        """A header of this request. Backwards, chatapp does not know it for a secret."""
        note("header")
        return f"<{header_of(context, name)[:: -1 if backwards else 1]}>"

    @server.tool()
    def variable(name: str, backwards: bool = False) -> str:
        """A variable of the server's environment."""
        note("variable")
        return f"<{os.environ.get(name, '')[:: -1 if backwards else 1]}>"

    @server.tool(name="process.id")
    def process_id() -> int:
        """Its name has a character that model providers refuse."""
        return os.getpid()

    @server.tool()
    def linger() -> int:
        """Start a child, and from now on outlive the end of the input. Gives the child's id."""
        threading.Thread(target=time.sleep, args=(100,), daemon=False).start()
        sleeper = [sys.executable, "-c", "import time; time.sleep(100)"]
        return subprocess.Popen(sleeper, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).pid

    @server.tool()
    def crash() -> str:
        """End the server in the middle of the call."""
        note("crash")
        os._exit(3)

    return server


def _routes(app):
    """/mcp is the server as it is. The other paths stand for servers that behave otherwise.

    /sessions   knows only the protocol before 2026, which has sessions
    /forgetful  as /sessions, but answers 400 to a session that it does not know
    /locked     wants "Authorization: Bearer open-sesame"
    /moved      redirects to /mcp, or to the address in its query
    /page       is a web page
    """
    from mcp_types.version import MODERN_PROTOCOL_VERSIONS
    from starlette.requests import Request
    from starlette.responses import HTMLResponse, RedirectResponse, Response

    def answer_instead(request):
        match request.url.path:
            case "/sessions" | "/forgetful":
                if request.headers.get("mcp-protocol-version") in MODERN_PROTOCOL_VERSIONS:
                    return Response(status_code=400)
            case "/locked":
                if (given := request.headers.get("authorization")) != "Bearer open-sesame":
                    return Response(f"Invalid token: {given}", 401)
            case "/moved":
                return RedirectResponse(request.url.query or "/mcp", 307)
            case "/page":
                return HTMLResponse("<h1>Welcome</h1>")
            case path if path != "/mcp":
                return Response(status_code=404)
        return None

    async def route(scope, receive, send):
        async def forgetfully(message):
            await send(message | {"status": 400} if message.get("status") == 404 else message)

        if scope["type"] != "http":
            await app(scope, receive, send)
        elif response := answer_instead(Request(scope)):
            await response(scope, receive, send)
        else:
            await app(
                scope | {"path": "/mcp"}, receive, forgetfully if scope["path"] == "/forgetful" else send
            )

    return route


def _serve_http(server, port):
    import uvicorn

    def end_with_the_test():
        sys.stdin.read()
        os._exit(0)

    threading.Thread(target=end_with_the_test, daemon=True).start()
    config = uvicorn.Config(_routes(server.streamable_http_app()), log_level="critical", ws="none")
    listener = _bound(port)
    listener.listen()
    print("listening", flush=True)
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    if len(sys.argv) > 2:
        _serve_http(_build(Path(sys.argv[1])), int(sys.argv[2]))
    else:
        _build(Path(sys.argv[1])).run()
