"""The command line of `chatapp ask`."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from chatapp.client.address import DEFAULT_URL

SUMMARY = "Chat with an agent of a running server, in the terminal or in a pipe."
_MORE = """\
examples:
  chatapp ask                             a chat, until Ctrl+D
  chatapp ask What is 6 times 7           one answer
  cat notes.txt | chatapp ask Summarise   what is piped in follows the prompt

exit status:
  0 answered; 1 refused, failed or stopped; 2 wrong usage; 3 no server; 4 no valid token;
  130 Ctrl+C; 141 the output was closed
"""


@dataclass(frozen=True, kw_only=True)
class Options:
    prompt: list[str]
    url: str | None
    token: str | None
    agent: str | None
    model: str | None
    instructions: str | None
    conversation: str | None
    attach: list[Path]
    yes: bool
    json: bool
    stream: bool
    thinking: bool
    quiet: bool


def parse(arguments: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="chatapp ask",
        usage="%(prog)s [options] [PROMPT ...]",
        description=SUMMARY,
        epilog=_MORE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("prompt", nargs="*", metavar="PROMPT", help="without one, on a terminal, a chat begins")
    add("--url", help=f"default: CHATAPP_URL, or {DEFAULT_URL}")
    add("--token", help="default: CHATAPP_TOKEN, which other users of this machine cannot see")
    add("-a", "--agent", metavar="NAME", help="the agent, team or council that answers")
    add("-m", "--model", metavar="NAME", help="in place of the agent's own")
    add("-i", "--instructions", metavar="TEXT", help="given to the model after the agent's own")
    add("-c", "--conversation", metavar="ID", help="go on with this one; `last` is your latest")
    add("-f", "--attach", metavar="FILE", type=Path, action="append", default=[], help="may be repeated")
    add("-y", "--yes", action="store_true", help="approve every tool call without asking")
    add("--json", action="store_true", help="print the events, one a line, in place of the text")
    add("--stream", action="store_true", help="write text to a pipe as it comes, working notes included")
    add("--thinking", action="store_true", help="show the model's thinking")
    add("-q", "--quiet", action="store_true", help="show only the answer, approvals and errors")
    # Mixed parsing lets options follow the prompt, but does not respect `--` on every Python.
    end = arguments.index("--") if "--" in arguments else len(arguments)
    given = parser.parse_intermixed_args(arguments[:end])
    given.prompt += arguments[end + 1 :]
    return Options(**vars(given))
