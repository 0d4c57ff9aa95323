"""Functions that test_isolation.py calls in another process."""

import os
import signal
import threading

from chatapp.core.errors import Invalid, TooLarge


def repeat(data, times):
    print("A library's noise")
    return data.decode() * times + "\0"


def refuse(data):
    raise Invalid("Not this.")


def variables(data):
    return " ".join(os.environ)


def hang(data):
    threading.Event().wait()


def die(data):
    signal.raise_signal(signal.SIGSEGV)


def allocate(data, size):
    return str(len(bytes(size)))


def own_id():
    print("A library's noise")
    yield os.getpid()


def count(up_to):
    yield from range(up_to)


def misbehave(how):
    yield os.getpid()
    globals()[how](b"")


def overflow(data):
    raise TooLarge("Too much.")


def spin(data):
    sum(range(10**12))  # Never lets another thread run.
