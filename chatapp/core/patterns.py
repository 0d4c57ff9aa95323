"""Regular expressions from strangers. Unlike `re`, the `regex` package can give up on a match."""

import re

import regex

from chatapp.core.errors import Invalid

CHARS = 2_000
UNROLLED = 10_000
"""Compiling writes out every repeat that is required, and that step has no time limit."""

_TOKEN = re.compile(
    r"""
      \\[pPN]\{[\w =&^:-]*\} | \\. | \[\^?\]?(?:\\.|[^\]\\])*\]
    | (?P<open> \((?:\?(?:[:=!<]|P<|[ims]+(?=[:)])))? (?![?*]) )
    | (?P<unsupported> \(..? )
    | \{(?P<least>[0-9]+)(?:,[0-9]*)?\}
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
_POSIX_CLASS = re.compile(r"\[:\^?[\w =&.:/-]+:\]")


def prepare(text: str, flags: int = 0) -> "regex.Pattern[str]":
    """Raises `Invalid`. Give each search a `timeout`."""
    if len(text) > CHARS:
        raise Invalid(f"The pattern has {len(text):,} characters; the limit is {CHARS:,}.")
    if _POSIX_CLASS.search(text):
        raise Invalid('A class such as "[:alpha:]" is not supported. Write it as "A-Za-z".')
    if _unrolled(text) > UNROLLED:
        raise Invalid(f"With its repeats written out, the pattern has over {UNROLLED:,} parts.")
    try:
        return regex.compile(text, flags, cache_pattern=False)
    except (regex.error, ValueError) as error:
        raise Invalid(f"Not a valid regular expression: {error}.") from None
    except RecursionError:
        raise Invalid("The pattern is nested too deeply.") from None


def _unrolled(text: str) -> int:
    sizes, last = [0], 0
    for token in _TOKEN.finditer(text):
        if token["unsupported"]:
            raise Invalid(f'A group that starts with "{token[0]}" is not supported.')
        if token["open"]:
            sizes.append(0)
            last = 0
        elif token["least"] or token[0] == "+":
            more = last * int(token["least"] or 1)
            sizes[-1] += more
            last += more
        else:
            last = sizes.pop() + 1 if token[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)
