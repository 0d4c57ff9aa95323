"""Texts that are easy to get wrong."""

from hypothesis import strategies as st

COMMONMARK = [
    "# One #\n## Two\\#\n#\n####### seven\n#hash",
    "Two\nlines\n===\nOne\n---\n\n***\n- - -",
    "- a\n- b\n\n- c\n* other\n\n3. x\n4. y\n1) z",
    "- a\n  - b\n\n    c\n- d",
    "- a\n  > b\n  >\n- c",
    "- a\n  ```\n  b\n\n\n  ```\n- c",
    "-\n  a\n-\n\n  b",
    "In\n1984. it was\n1. a list",
    "1.      code\n\n   text\n\n       more",
    "> a\nlazy\n> > b\n---\n> - c\nlazy",
    "-\tone\n\n\ttwo\n\n\t\tcode\n\n>\t\tquoted",
    "    code\n      \n\n    more\n\n\ntext\n    not code",
    "  ````\n\n\n   a\n ```\n\tb\n  ````\n~~~ x `y`\n~~~\n``` not `a` fence",
    "Above\n| a | b |\n|:-:|--:|\n| `x\\|y` | **z** | extra |\n| short\nbare | row\n> quote",
    "- item\n  a | b\n  --|--\n  c | d\n\n| not |\n| a | table |\n|-|",
    "[early], [late][] and [none]\n\n[early]: /a 'Title'\n[LATE]:\n  /b\ntext",
    "[a]: /x\n===\n[a]",
    "***both** one* ~~gone~~ snake_case_name `` a`b `` &amp; &copy; \\* <https://a.example>",
    "hard  \nbreak\\\nhere\r\nand\rthere",
]

TRICKY = [
    *COMMONMARK,
    "```python\n\n\ndef f():\n    return '😀 <&>'\n```\nAfter 😀 **bold 😀** *never closed 😀",
    "- [x] done\n- [ ] open\n\n  more\n- ```js\n  let a\n  ```",
    "[![a](https://a.example)](https://b.example) [<https://c.example>](/d) www.a.example/x_(y).",
    "| a |\n|---|\n| b<br>c |\n\n</template><head></head><script>alert(1)</script> **「重要」**です",
    "a&#13;&#10;b <https://a.example/%00%0D%0A> \0 *`c`*",
    "If $x^2 + 1$ and **\\(y_1 < \\text{\\textbf{b}}\\)**, for $2 or $3:",
    "So:\n$$\na\n+ b\n=\n𝐜\n$$\n$x$y $z$ $z_1$",
]

PIECES = [
    *["\n"] * 6,
    *["\n\n", "\r", "\r\n", " ", "  ", "    ", "\t", "a", "two words", "😀", "「", "」", "\0"],
    *["- ", "* ", "1. ", "2) ", "> ", "# ", "---", "===", "[ ] ", "[x] ", "```", "~~~", "```py\n", "```md\n"],
    *["|a|b|\n|-|:-:|\n", "|", "\\", "*", "**", "_", "~~", "`", "$", "\\(", "\\)", "&amp;", "&#13;", "&"],
    *[
        "[",
        "![",
        "]",
        "](/u)",
        "](javascript:x)",
        "[a]",
        "[a]: /u",
        "https://a.example",
        "www.",
        "@a.example",
    ],
    *["$$", "$x$", "\\[", "\\]", "^2", "\\text{<b>}", "\\frac12"],
    *["<", ">", "<br>", '"', '<img src=x onerror="x" hx-get="/">', "</template>"],
]

texts = st.lists(st.sampled_from(PIECES), min_size=4, max_size=40).map("".join)
