"""Pydantic's findings as a sentence that names the field."""

from pydantic import ValidationError

from chatapp.core.text import shorten

_MOST_PROBLEMS = 5


def describe(error: ValidationError) -> str:
    problems = error.errors(include_url=False, include_input=False)[:_MOST_PROBLEMS]
    return " ".join(
        f"{shorten('.'.join(map(str, problem['loc'])), 80)}: {problem['msg']}." for problem in problems
    )
