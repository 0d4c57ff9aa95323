"""The syntax inside a block: emphasis, code spans, links. markdown-it parses it, with a few additions."""

import re
from collections.abc import Iterator, Mapping
from html import escape
from types import MappingProxyType
from typing import Any
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_inline.state_inline import Scanned, StateInline
from markdown_it.token import Token
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from chatapp.core.text import clean
from chatapp.engine import citations
from chatapp.rendering import formulas, limits, mathml

Sources = Mapping[int, str]
"""The address of each source that a text may cite, by its number."""
NO_SOURCES: Sources = MappingProxyType({})

# Text in which this finds nothing has no inline syntax but line breaks.
MARKUP = re.compile(r"[\\`*_~\[\]<&@$]|://|www\.")

_BREAK = "<br>\n"
_BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)
_LONG_WORD = re.compile(r"(?<![^ \n])[^ \n]{100,}")
_ADDRESS_MARK = re.compile(r"://|www\.|@")
_SCHEME = re.compile(r"([^:/?#]*):")
_SAFE_SCHEMES = frozenset({"http", "https", "mailto"})


class InlineRenderer:
    """Renders the inline syntax of one text, whose link reference definitions it collects."""

    def __init__(self, sources: Sources) -> None:
        self._references: dict[str, Any] = {}
        self._sources = sources

    @property
    def definitions(self) -> int:
        return len(self._references)

    def define(self, text: str, budget: limits.Budget) -> str:
        """Learn the link reference definitions that a paragraph starts with, and return the rest of it."""
        if not text.startswith("[") or "]:" not in text or not budget.afford(steps(text)):
            return text
        state = StateBlock(text, _PARSER, {"references": self._references}, [])
        while state.line < state.lineMax and reference(state, state.line, state.lineMax, False):
            pass
        return text[state.bMarks[state.line] :]

    def render(self, text: str, budget: limits.Budget, *, in_cell: bool) -> str | None:
        """The HTML, or None if the budget does not reach."""
        if not MARKUP.search(text):
            return plain(text)
        if not budget.afford(steps(text)):
            return None
        known = {
            "references": self._references,
            "sources": self._sources,
            "in_cell": in_cell,
            "budget": budget,
        }
        state = _State(text, _PARSER, known, [])
        _PARSER.inline.tokenize(state)
        for rule in _PARSER.inline.ruler2.getRules(""):
            rule(state)
        pieces: list[str] = []
        for piece in _html(state.tokens):
            # A reference repeats its address at each use, so short text can make long HTML.
            if not budget.afford(len(piece) // limits.CHARS_PER_STEP):
                return None
            pieces.append(piece)
        # Entities and percent escapes can spell characters that a browser would drop or merge.
        return clean("".join(pieces)).replace("\r", " ")


def plain(text: str) -> str:
    """The text as typed, with its line breaks."""
    *lines, last = escape(text, quote=False).split("\n")
    return "".join(line.rstrip(" ") + _BREAK for line in lines) + last


def steps(text: str) -> int:
    """What parsing the text costs. The parser looks ahead from each bracket and each possible address."""
    stops = _PARSER.inline.terminator_re.subn("", text)[1]
    rescanned = sum(len(word) * len(_ADDRESS_MARK.findall(word)) for word in _LONG_WORD.findall(text))
    return stops + 4 * text.count("[") + (len(text.encode()) + rescanned) // limits.CHARS_PER_STEP


def _html(tokens: list[Token], links: int = 0) -> Iterator[str]:
    """Yield the tokens' HTML. `links` counts the links around them: a browser cannot nest those."""
    emphases = 0
    for index, token in enumerate(tokens):
        match token.type:
            case "link_open":
                if not links:
                    yield _link(token, "href")
                links += 1
            case "link_close":
                links -= 1
                if not links:
                    yield "</a>"
            case "image":
                # Loading an image could carry the conversation to another host, in its address.
                label = "".join(_html(token.children or [], links + 1)) or escape(str(token.attrs["src"]))
                yield label if links else f"{_link(token, 'src')}{label}</a>"
            case "citation":
                yield f"[{token.content}]" if links else _citation_link(token)
            case "code_inline":
                yield f"<code>{escape(token.content, quote=False)}</code>"
            case "softbreak" | "hardbreak":
                if not any(map(_is_display, tokens[max(index - 1, 0) : index + 2])):
                    yield _BREAK
            case "formula":
                yield token.content
            case _ if token.nesting > 0:
                emphases += 1
                if emphases <= limits.NESTING:
                    yield f"<{token.tag}>"
            case _ if token.nesting < 0:
                if emphases <= limits.NESTING:
                    yield f"</{token.tag}>"
                emphases -= 1
            case _:
                yield escape(token.content, quote=False)


def _is_display(token: Token) -> bool:
    """Such a formula has lines of its own."""
    return bool(token.meta.get("display"))


def _link(token: Token, attribute: str) -> str:
    address = escape(str(token.attrs[attribute]))
    title = f' title="{escape(str(token.attrs["title"]))}"' if "title" in token.attrs else ""
    return f'<a href="{address}"{title} target="_blank" rel="noopener noreferrer nofollow">'


def _citation_link(token: Token) -> str:
    """The brackets are not shown, but keep copied text from reading as "25 days12"."""
    number = f"<span>[</span>{token.content}<span>]</span>"
    return f'<a class="citation" href="{escape(str(token.attrs["href"]))}" data-source>{number}</a>'


class _State(StateInline):
    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        """Let emphasis begin or end at punctuation in the scripts that put no spaces between words."""
        scanned = super().scanDelims(start, canSplitWord)
        end = start + scanned.length
        before = self.src[start - 1] if start else " "
        after = self.src[end] if end < self.posMax else " "
        if canSplitWord and any(east_asian_width(char) in ("W", "F", "H") for char in (before, after)):
            return Scanned(not after.isspace(), not before.isspace(), scanned.length)
        return scanned


def _formula(state: StateInline, silent: bool) -> bool:
    """TeX that cannot be drawn stays as typed: its backslashes are no escapes, its stars no emphasis."""
    formula = formulas.at(state.src, state.pos, state.posMax)
    if formula is None:
        return False
    if not silent:
        drawn = mathml.html(formula, state.env["budget"])
        token = state.push("formula", "", 0)
        token.content = drawn or plain(formula.typed)
        token.meta["display"] = formula.display and drawn is not None
    state.pos += len(formula.typed)
    return True


def _citation(state: StateInline, silent: bool) -> bool:
    """A number that names no source stays as typed."""
    sources = state.env["sources"]
    match = None if silent or not sources else citations.REFERENCE.match(state.src, state.pos, state.posMax)
    if match is None or sources.keys().isdisjoint(numbers := citations.numbers_in(match)):
        return False
    for number in numbers:
        if number in sources:
            token = state.push("citation", "", 0)
            token.content, token.attrs = str(number), {"href": sources[number]}
        else:
            state.pending += f"[{number}]"
    state.pos = match.end()
    return True


def _break_in_cell(state: StateInline, silent: bool) -> bool:
    """A cell has no other way to hold two lines."""
    match = _BREAK_TAG.match(state.src, state.pos, state.posMax)
    if match is None or not state.env["in_cell"]:
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = match.end()
    return True


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "maxNesting": limits.NESTING})
        self.enable("strikethrough").disable("html_inline").use(gfm_autolink_plugin)
        self.inline.ruler.before("escape", "formula", _formula)
        self.inline.ruler.before("link", "citation", _citation)
        self.inline.ruler.push("break_in_cell", _break_in_cell)

    def normalizeLink(self, url: str) -> str:
        return super().normalizeLink(url) if len(url) <= limits.URL_CHARS else url

    def validateLink(self, url: str) -> bool:
        scheme = _SCHEME.match(url)
        return len(url) <= limits.URL_CHARS and (scheme is None or scheme[1].lower() in _SAFE_SCHEMES)


_PARSER = _Parser()
