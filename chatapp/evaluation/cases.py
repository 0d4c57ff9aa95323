"""What a test case holds, and what makes one valid. The console's form and set files both ask here."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from django.db.models import TextChoices

from chatapp.agents import rules
from chatapp.core import jsontext, patterns
from chatapp.core.errors import Invalid
from chatapp.core.text import shorten
from chatapp.engine.messages import ASK_AGENT
from chatapp.models import Case, CaseSet
from chatapp.runs.supplied import history as supplied
from chatapp.tools import catalogue

CASES = 1_000
CHECKS = 20
CHECK_CHARS = 2_000
TURNS = 200
HISTORY_CHARS = 200_000
QUESTION_CHARS = 100_000
_NAME_CHARS = 60

Outcome = Literal["", "passed", "failed", "error"]


class Kind(TextChoices):
    CONTAINS = "contains", "Contains"
    NOT_CONTAINS = "not_contains", "Does not contain"
    PATTERN = "pattern", "Matches the pattern"
    TOOL_CALLED = "tool_called", "Calls the tool"
    TOOL_NOT_CALLED = "tool_not_called", "Does not call the tool"
    VALID_JSON = "valid_json", "Is valid JSON"
    JUDGE = "judge", "A model judges that"


@dataclass(frozen=True)
class Check:
    kind: str
    value: str = ""
    outcome: Outcome = ""
    """In a result only, as is `detail`, which never quotes the answer."""
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.label} “{shorten(self.value, 200)}”" if self.value else self.label

    @property
    def label(self) -> str:
        return Kind(self.kind).label

    @property
    def is_model_labelled(self) -> bool:
        return self.kind == Kind.JUDGE


@dataclass(frozen=True)
class Turn:
    role: str
    """`user`, `assistant` or `tool`."""
    text: str
    tool: str = ""
    arguments: str = ""
    """A JSON object."""

    @property
    def chars(self) -> int:
        return len(self.text) + len(self.arguments)


def stored(entries: Iterable[Check | Turn]) -> list[dict[str, str]]:
    return [asdict(each) for each in entries]


def checks_in(rows: Iterable[dict[str, str]]) -> list[Check]:
    return [Check(**row) for row in rows]  # type: ignore[arg-type]


def turns_in(rows: Iterable[dict[str, str]]) -> list[Turn]:
    return [Turn(**row) for row in rows]


def digest(case: Case) -> str:
    """Differs once an edit could change a result."""
    return supplied.digest(case.instructions, turns_in(case.history), case.question, checks_in(case.checks))


def as_supplied(case: Case) -> list[supplied.Said]:
    said: list[supplied.Said] = []
    for index, turn in enumerate(turns_in(case.history)):
        if turn.role == "user":
            said.append(supplied.Asked(turn.text))
        elif turn.role == "assistant":
            said.append(supplied.Replied(turn.text))
        else:
            preface = said.pop().text if said and isinstance(said[-1], supplied.Replied) else ""
            call = supplied.Call(str(index), turn.tool, jsontext.parse_object(turn.arguments))
            said += [supplied.Replied(preface, (call,)), supplied.Returned(call.key, turn.text)]
    return [*said, supplied.Asked(case.question)]


def callable_tools(tenant_id: int) -> list[str]:
    return [*catalogue.offered(tenant_id), ASK_AGENT]


def valid_check(kind: str, value: str, tools: Collection[str]) -> Check:
    """Raises `Invalid`. A misspelt tool is refused, since it would never be called and so always pass."""
    if kind not in Kind.values:
        raise Invalid(rules.unknown("check", kind, Kind.values))
    if kind == Kind.VALID_JSON:
        return Check(kind)
    # A space may be part of a pattern.
    value = value.strip("\n") if kind == Kind.PATTERN else value.strip()
    if not value.strip():
        raise Invalid(f"“{Kind(kind).label}” needs a value.")
    if len(value) > CHECK_CHARS:
        raise Invalid(f"This has {len(value):,} characters; the limit is {CHECK_CHARS:,}.")
    if kind == Kind.PATTERN:
        patterns.prepare(value)
    elif kind in (Kind.TOOL_CALLED, Kind.TOOL_NOT_CALLED) and value not in tools:
        raise Invalid(rules.unknown("tool", value, tools))
    return Check(kind, value)


def check_count(checks: Sequence[object]) -> None:
    if not checks:
        raise Invalid("A case needs at least one check.")
    if len(checks) > CHECKS:
        raise Invalid(f"There are {len(checks):,} checks; the limit is {CHECKS}.")


def check_history(turns: Sequence[Turn]) -> None:
    if len(turns) > TURNS:
        raise Invalid(f"There are {len(turns):,} earlier messages; the limit is {TURNS}.")
    if (chars := sum(turn.chars for turn in turns)) > HISTORY_CHARS:
        raise Invalid(f"The earlier messages have {chars:,} characters; the limit is {HISTORY_CHARS:,}.")


def check_room(case_set: CaseSet, more: int) -> None:
    if (case_set.cases.count() if case_set.pk else 0) + more > CASES:
        raise Invalid(f"A set holds up to {CASES:,} cases.")


def name_for(question: str, taken: Collection[str]) -> str:
    name = first = shorten(question, _NAME_CHARS)
    number = 1
    while name in taken:
        name = f"{first} ({(number := number + 1)})"
    return name
