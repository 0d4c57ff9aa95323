"""Pydantic's findings as a sentence that names the field."""

from collections.abc import Sequence

from pydantic import ValidationError

from chatapp.core.text import shorten

_MOST_PROBLEMS = 5


def describe(error: ValidationError) -> str:
    problems = error.errors(include_url=False, include_input=False)
    return describe_problems([(problem["loc"], problem["msg"]) for problem in problems])


def describe_problems(problems: Sequence[tuple[Sequence[object], str]]) -> str:
    return " ".join(
        f"{shorten('.'.join(map(str, location)), 80)}: {message}."
        for location, message in problems[:_MOST_PROBLEMS]
    )
