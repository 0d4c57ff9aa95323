"""Markdown to safe HTML, whole (`markdown`) or as it streams (`stream`).

Both are the same single pass. `document` reads blocks line by line and writes their HTML to a `canvas`,
which turns what has changed into `swaps`. The inline syntax of a block is rendered once, when the block
ends, by `inline`; until then a `draft` shows the likely result. No HTML from the text is ever passed on:
every tag is written here, and all else is escaped.
"""
