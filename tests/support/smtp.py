"""A real SMTP server on loopback."""

import email
import email.policy
import queue
from contextlib import contextmanager

from aiosmtpd.controller import Controller


class Mailbox:
    def __init__(self):
        self.received = queue.Queue()
        self.refusal = None

    async def handle_DATA(self, server, session, envelope):
        if self.refusal:
            return self.refusal
        self.received.put(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def next(self):
        return self.received.get(timeout=30)


class OnAFreePort(Controller):
    def _trigger_server(self):
        self.port = self.server.sockets[0].getsockname()[1]
        super()._trigger_server()


@contextmanager
def mail_server(**options):
    mailbox = Mailbox()
    server = OnAFreePort(mailbox, hostname="127.0.0.1", port=0, server_hostname="localhost", **options)
    server.start()
    mailbox.port = server.port
    try:
        yield mailbox
    finally:
        server.stop()
