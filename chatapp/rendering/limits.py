"""What keeps any text, however long or odd, quick to render. Past a limit, text is shown plain."""

from dataclasses import dataclass

# A step is a few microseconds of work: a line, each quote or list around it, a table cell, a character
# that may be markup, or CHARS_PER_STEP characters of text with markup in it or of the HTML made from that.
STEPS = 60_000
CHARS_PER_STEP = 40

QUICK_CHARS = 1_000  # More than this, drawn at once, may take too long for the event loop.

NESTING = 20
TABLE_COLUMNS = 100
LINE_HEAD_CHARS = 4_000  # What kind of block a line is must show within this many characters.
URL_CHARS = 4_000
DRAFT_STEPS = 50  # How far a draft looks back for the start of emphasis, a code span or a link.

HIGHLIGHT_BLOCK_CHARS = 20_000
HIGHLIGHT_LINE_CHARS = 500
HIGHLIGHT_SPACE_CHARS = 100  # In a row. Some lexers take cubic time over whitespace.
HIGHLIGHT_CHARS = 60_000
HIGHLIGHT_SECONDS = 0.5  # Of CPU. Only code that sends a lexer backtracking gets this far.

FORMULA_CHARS = 4_000
FORMULA_MARKS = 500  # Commands, groups, subscripts and superscripts.
FORMULA_DEPTH = 100
FORMULA_EXPANSIONS = 100
FORMULA_SHORT_CHARS = 40  # One this short fits a phone's line.
FORMULAS_CHARS = 30_000  # In one text, where each formula counts for FORMULA_OVERHEAD_CHARS more than it has.
FORMULA_OVERHEAD_CHARS = 5


@dataclass(slots=True)
class Budget:
    """What one text has left to spend."""

    steps: int = STEPS
    formula_chars: int = FORMULAS_CHARS
    highlight_chars: int = HIGHLIGHT_CHARS
    highlight_seconds: float = HIGHLIGHT_SECONDS

    def afford(self, steps: int) -> bool:
        """Spend the steps, if there are that many."""
        if steps > self.steps:
            return False
        self.steps -= steps
        return True
