"""Stands between a client and its server on this machine, to cut or silence the line."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self.connections = 0
        self.refusing = False
        self.cut_before = None
        """Bytes of the server's. They are not passed on, and that line is cut, once."""
        self.cut_every = None
        """Each line is cut after this many of the server's bytes."""
        self._port = port
        self._open = set()
        self._silenced = set()
        self._changed = threading.Condition()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._threads = []

    def __enter__(self):
        self._start(self._accept)
        return self

    def __exit__(self, *exception):
        _shut(self._listener)
        self._threads[0].join()
        self._listener.close()
        self.cut()
        for thread in self._threads:
            thread.join()

    def cut(self):
        for line in list(self._open):
            _shut(*line)

    def silence(self):
        """The open lines stay open, and pass nothing on."""
        self._silenced |= self._open

    def all_closed(self):
        with self._changed:
            return self._changed.wait_for(lambda: not self._open, 10)

    def _start(self, job, *arguments):
        thread = threading.Thread(target=job, args=arguments, name="relay", daemon=True)
        self._threads.append(thread)
        thread.start()
        return thread

    def _accept(self):
        with suppress(OSError):
            while True:
                self._start(self._serve, self._listener.accept()[0])

    def _serve(self, near):
        self.connections += 1
        with near, socket.socket() as far:
            if self.refusing or far.connect_ex(("127.0.0.1", self._port)):
                return
            self._open.add(line := (near, far))
            upward = self._start(self._pass, line, near, far)
            self._pass(line, far, near)
            upward.join()
        with self._changed:
            self._open.discard(line)
            self._changed.notify_all()

    def _pass(self, line, source, target):
        downward, passed = source is line[1], 0
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while data := source.recv(2**16):
                if downward and self.cut_before and self.cut_before in data:
                    self.cut_before = None
                    break
                if downward and self.cut_every and passed + len(data) > self.cut_every:
                    target.sendall(data[: max(self.cut_every - passed, 0)])
                    break
                if line not in self._silenced:
                    target.sendall(data)
                passed += len(data)
        _shut(*line)


def _shut(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
