"""The built-in model's start, as the terminal shows it."""

from django.core.management.base import OutputWrapper

from chatapp.providers.builtin import Status


class ModelProgress:
    """A terminal gets one line that counts up; a log file, a line for each tenth."""

    def __init__(self, out: OutputWrapper) -> None:
        self._out = out
        self._shown: object = None
        self._line_open = False

    def show(self, status: Status) -> None:
        counting = status.state == "downloading" and self._out.isatty()
        tenth = 10 * status.done_bytes // status.total_bytes if status.total_bytes else 0
        step = status if counting else (status.state, status.name, tenth)
        # Until one is chosen, there may be no model to load: it may be off.
        choosing = status.state == "loading" and not status.name
        if step == self._shown or status.state == "idle" or choosing:
            return
        self._shown = step
        erase = "\r\033[K" if self._line_open else ""
        self._out.write(erase + _describe(status), ending="" if counting else "\n")
        self._out.flush()
        self._line_open = counting


def _describe(status: Status) -> str:
    match status.state:
        case "downloading" if status.total_bytes:
            done, total = status.done_bytes / 1e6, status.total_bytes / 1e6
            return f"Downloading {status.name}: {done:,.0f} of {total:,.0f} MB ({done / total:.0%})"
        case "ready":
            return f"The built-in model, {status.name}, is ready. {status.reason}".rstrip()
        case "failed":
            return f"No model can answer yet. {status.reason} Staff can add an endpoint at /admin/."
    return f"{status.state.capitalize()} {status.name or 'the built-in model'}…"
