"""The same client for code that blocks. Each method here is the asynchronous one, waited for."""

import weakref
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from chatapp.client.asynchronous import AsyncClient
from chatapp.client.options import ClientOptions
from chatapp.client.portal import Portal
from chatapp.client.runs import AsyncRun

P = ParamSpec("P")
T = TypeVar("T")


class _Blocking:
    _inner: Any
    _portal: Portal

    def _root(self) -> "_Blocking":
        return self

    def _fetched(self, method: object) -> deque[Any]:
        return deque()


def _waited(method: Callable[Concatenate[Any, P], Awaitable[T]]) -> Callable[Concatenate[_Blocking, P], T]:
    @wraps(method)
    def wait(self: _Blocking, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._portal.call(partial(method, self._inner, *args, **kwargs))

    return wait


def _looped(
    method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[_Blocking, P], Generator[T, None, None]]:
    @wraps(method)
    def loop(self: _Blocking, /, *args: P.args, **kwargs: P.kwargs) -> Generator[T, None, None]:
        yield from self._portal.iterate(method(self._inner, *args, **kwargs), self._fetched(method))

    return loop


def _started(
    method: Callable[Concatenate[Any, P], Awaitable[AsyncRun]],
) -> Callable[Concatenate[_Blocking, P], "Run"]:
    @wraps(method)
    def start(self: _Blocking, /, *args: P.args, **kwargs: P.kwargs) -> "Run":
        return Run(self._root(), self._portal.call(partial(method, self._inner, *args, **kwargs)))

    return start


class Run(_Blocking):
    """Loop over it for its events. A later loop goes on where an earlier one was left."""

    def __init__(self, client: _Blocking, run: AsyncRun) -> None:
        self.id, self.conversation_id, self.message_id = run.id, run.conversation_id, run.message_id
        self._inner, self._portal = run, client._portal
        self._client = client  # Which would close if nothing held it.
        self._untaken: defaultdict[object, deque[Any]] = defaultdict(deque)

    def __repr__(self) -> str:
        return repr(self._inner)

    def _root(self) -> _Blocking:
        return self._client

    def _fetched(self, method: object) -> deque[Any]:
        return self._untaken[method]

    __iter__ = _looped(AsyncRun.__aiter__)
    text = _looped(AsyncRun.text)
    wait = _waited(AsyncRun.wait)
    cancel = _waited(AsyncRun.cancel)
    steer = _waited(AsyncRun.steer)
    retry = _started(AsyncRun.retry)


class Client(_Blocking):
    """Threads may share one. If it is not closed, it closes when it is collected or the program ends."""

    def __init__(
        self, url: str | None = None, token: str | None = None, **options: Unpack[ClientOptions]
    ) -> None:
        self._inner = client = AsyncClient(url, token, **options)
        self._portal = Portal(client.close)
        self.url = client.url
        weakref.finalize(self, self._portal.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Runs go on. A loop over one raises `Closed`."""
        self._portal.close()

    send = _started(AsyncClient.send)
    retry = _started(AsyncClient.retry)
    edit = _started(AsyncClient.edit)
    regenerate = _started(AsyncClient.regenerate)
    continue_answer = _started(AsyncClient.continue_answer)
    cancel = _waited(AsyncClient.cancel)
    steer = _waited(AsyncClient.steer)
    approve = _waited(AsyncClient.approve)
    tool_result = _waited(AsyncClient.tool_result)
    turn = _waited(AsyncClient.turn)
    follow = _looped(AsyncClient.follow)
    conversations = _looped(AsyncClient.conversations)
    conversation = _waited(AsyncClient.conversation)
    create_conversation = _waited(AsyncClient.create_conversation)
    update_conversation = _waited(AsyncClient.update_conversation)
    delete_conversation = _waited(AsyncClient.delete_conversation)
    agents = _waited(AsyncClient.agents)
    upload = _waited(AsyncClient.upload)
    download = _waited(AsyncClient.download)
    request = _waited(AsyncClient.request)
    items = _looped(AsyncClient.items)
