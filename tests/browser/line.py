class Line:
    """Stands between the page and the server, to cut or silence the socket."""

    def __init__(self):
        self.silent = False

    async def attach(self, page):
        await page.route_web_socket("**/ws/page/", self._connect)
        await page.reload()

    def _connect(self, route):
        self.route, server = route, route.connect_to_server()
        self.silent = False
        server.on_message(lambda frame: self.silent or route.send(frame))


async def swallow_messages(page):
    """The page follows its conversation, but no message that it sends reaches the server."""

    def connect(route):
        server = route.connect_to_server()
        route.on_message(lambda frame: '"type":"send"' in frame or server.send(frame))

    await page.route_web_socket("**/ws/page/", connect)
    await page.reload()
