"""Code to HTML with Pygments' classes, which `static/chatapp/css/highlight.css` colours."""

import re
from functools import cache
from html import escape
from itertools import groupby
from time import thread_time

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import STANDARD_TYPES, Token, _TokenType

from chatapp.rendering import limits

# Pygments has hundreds of lexers, each kept in memory once used, and a regular expression that backtracks
# cannot be interrupted. So only common languages are highlighted. Each line: a lexer, then other names.
_LANGUAGES = """
    bash sh shell zsh
    c h
    clojure clj
    console shell-session
    cpp c++ hpp
    csharp c# cs
    css
    dart
    diff patch
    docker dockerfile
    elixir ex exs
    go golang
    graphql
    haskell hs
    html htm
    ini cfg
    java
    javascript js mjs
    json jsonc jsonl
    jsx
    julia jl
    kotlin kt
    lua
    make makefile
    nginx
    perl pl
    php
    powershell pwsh ps1
    pycon
    python py python3
    r
    ruby rb
    rust rs
    scala
    scss
    sql mysql postgresql sqlite
    swift
    terraform hcl tf
    tex latex
    toml
    tsx
    typescript ts
    xml svg
    yaml yml
"""
LEXER_NAMES = {name: line.split()[0] for line in _LANGUAGES.splitlines() for name in line.split()}
_LONG_SPACE = re.compile(rf"(?<!\s)\s{{{limits.HIGHLIGHT_SPACE_CHARS + 1}}}")
_LEAST_CHARGE = 100  # Starting a lexer costs about as much as this many characters.


def highlight(code: str, language: str, budget: limits.Budget) -> str | None:
    """The code's HTML, or None if it is to stay as it is."""
    name = LEXER_NAMES.get(language.lower())
    if (
        name is None
        or len(code) > min(limits.HIGHLIGHT_BLOCK_CHARS, budget.highlight_chars)
        or max(map(len, code.split("\n"))) > limits.HIGHLIGHT_LINE_CHARS
        or _LONG_SPACE.search(code)
        or budget.highlight_seconds <= 0
    ):
        return None
    budget.highlight_chars -= max(len(code), _LEAST_CHARGE)
    tokens = _tokens(_lexer(name), code, budget)
    # A lexer that ran out of time has not returned all the code, and a faulty one may not either.
    if "".join(text for _, text in tokens) != code:
        return None
    spans = []
    for css_class, run in groupby(tokens, key=lambda token: token[0]):
        html = escape("".join(text for _, text in run), quote=False)
        spans.append(f'<span class="{css_class}">{html}</span>' if css_class else html)
    return "".join(spans)


def _tokens(lexer: Lexer, code: str, budget: limits.Budget) -> list[tuple[str, str]]:
    tokens = []
    deadline = thread_time() + budget.highlight_seconds
    for count, (_, kind, text) in enumerate(lexer.get_tokens_unprocessed(code)):
        tokens.append((_css_class(kind), text))
        if count % 8 == 0 and thread_time() > deadline:  # Reading this clock is a system call.
            break
    budget.highlight_seconds = deadline - thread_time()
    return tokens


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, startinline=True)  # PHP in an answer seldom starts with "<?php".


@cache
def _css_class(kind: _TokenType) -> str:
    """No class for what has the colour of plain code: most tokens, which then need no element."""
    while kind not in STANDARD_TYPES:
        kind = kind.parent or Token
    css_class = STANDARD_TYPES[kind]
    return "" if css_class in ("n", "nx", "o", "p", "w") else css_class
