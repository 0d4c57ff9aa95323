"""One branch as a Markdown document, to be read and not to be imported."""

import json
import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from chatapp.porting.record import Message, Record

_SYNTAX = re.compile(r"[\\`*_\[\]<>#&~$|]")
_FENCE = re.compile(r"^(`{3,}|~{3,})(.*)$", re.MULTILINE)


def document(branch: Record) -> str:
    return "\n\n".join(filter(None, _blocks(branch))) + "\n"


def _blocks(branch: Record) -> Iterator[str]:
    """A member's work is left out: the call that asked for it holds its answer."""
    yield f"# {_plain(branch.title or _('New chat'))}"
    runs, sources = {run.id: run for run in branch.runs}, {source.id: source for source in branch.sources}
    answering = False
    for message in (message for message in branch.messages if message.parent_message_id is None):
        if message.role == "user":
            yield f"## {_('You')} · {message.created_at:%Y-%m-%d %H:%M} UTC"
        elif not answering:
            run = runs[message.run_id] if message.run_id else None
            names = filter(None, [run.agent, run.fallback_model or run.model] if run else [])
            yield f"## {_plain(' · '.join(names) or _('Assistant'))}"
        answering = message.role != "user"
        yield from _body(message)
        cited = (sources[citation.id] for citation in message.citations)
        yield "\n".join(f"- \\[{source.number}\\] {_plain(source.path)}" for source in cited)


def _body(message: Message) -> Iterator[str]:
    if message.role == "tool":
        yield f"**{_('Tool')}: {_plain(message.tool_name or '')}**"
        yield _fenced(json.dumps(message.tool_arguments, ensure_ascii=False, indent=2), "json")
        yield _fenced(message.content) if message.content else ""
        return
    yield "\n".join(f"- {_('Attached')}: {_plain(each.name)}" for each in message.attachments)
    if message.thinking:
        lines = [f"**{_('Thinking')}**", "", *message.thinking.strip().splitlines()]
        yield "\n".join(f"> {line}".rstrip() for line in lines)
    yield _closed(message.content.strip("\n"))


def _plain(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _closed(text: str) -> str:
    """An answer that was cut off inside code would make code of all that follows."""
    opened = ""
    for fence, rest in _FENCE.findall(text):
        if not opened and "`" not in rest:
            opened = fence
        elif fence.startswith(opened) and not rest.strip():
            opened = ""
    return f"{text}\n{opened}" if opened else text
