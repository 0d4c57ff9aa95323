"""What both commands' lines have in common."""

from argparse import ArgumentParser, ArgumentTypeError


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parser_for(program: str, description: str | None) -> ArgumentParser:
    parser = ArgumentParser(prog=f"python -m {program}", description=description)
    parser.add_argument(
        "--database-url",
        metavar="URL",
        help="a PostgreSQL server, on which a database is created for the run and dropped; default: SQLite",
    )
    return parser
