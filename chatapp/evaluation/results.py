"""Reading an evaluation's results, alone or beside another's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.db.models import Count, QuerySet
from django.db.models.functions import Left

from chatapp.accounts import tester
from chatapp.agents import members
from chatapp.evaluation import cases
from chatapp.models import Case, CaseResult, Collection, Evaluation, Message, User
from chatapp.models.evaluation import Remarks

ANSWER_CHARS = 4_000
Change = Literal["regressed", "improved", "same", "unmatched"]
_ORDER: Sequence[Change] = ("regressed", "improved", "unmatched", "same")
_DECIDED = ("passed", "failed", "error")


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    failed: int = 0
    errors: int = 0
    total: int = 0

    @property
    def done(self) -> int:
        return self.passed + self.failed + self.errors

    @property
    def all_passed(self) -> bool:
        return self.passed == self.total > 0

    def __str__(self) -> str:
        errors = f"{self.errors:,} error{'s' * (self.errors > 1)}"
        more = [f"{self.failed:,} failed"] * bool(self.failed) + [errors] * bool(self.errors)
        return ", ".join([f"{self.passed:,} of {self.total:,} passed", *more])


@dataclass(frozen=True)
class Shown:
    result: CaseResult
    answer: str | None
    """None if there was none, or if it is gone."""
    checks: list[tuple[cases.Check, str]]
    """Each with the judge's reason."""

    @property
    def is_model_labelled(self) -> bool:
        return any(check.is_model_labelled and check.outcome for check, _ in self.checks)


@dataclass(frozen=True)
class Pair:
    case: Case
    before: CaseResult | None
    after: CaseResult | None

    @property
    def change(self) -> Change:
        if not (self.before and self.after and {self.before.status, self.after.status} <= {*_DECIDED}):
            return "unmatched"
        was, now = self.before.status == "passed", self.after.status == "passed"
        return "same" if was == now else "regressed" if was else "improved"

    @property
    def was_edited(self) -> bool:
        """Then a change may be the case's doing, and not the agent's."""
        return len({each.case_digest for each in (self.before, self.after) if each and each.case_digest}) > 1


def tallies(evaluation_ids: Iterable[int]) -> dict[int, Tally]:
    counts = {key: Counter[str]() for key in evaluation_ids}
    rows = CaseResult.objects.filter(evaluation__in=counts).values_list("evaluation", "status")
    for key, status, count in rows.annotate(Count("pk")).order_by():
        counts[key][status] = count
    return {key: Tally(n["passed"], n["failed"], n["error"], n.total()) for key, n in counts.items()}


def of(evaluation: Evaluation) -> QuerySet[CaseResult]:
    heavy = ("history", "question", "instructions", "checks", "source_messages")
    return evaluation.results.select_related("case").defer(*(f"case__{key}" for key in heavy)).order_by("pk")


def shown(results: Sequence[CaseResult], answer_chars: int = ANSWER_CHARS) -> list[Shown]:
    messages = Message.objects.filter(pk__in=[each.answer_id for each in results], redacted_at=None)
    texts = dict(messages.values_list("pk", Left("content", answer_chars + 1)))
    answers = {key: text if len(text) <= answer_chars else f"{text[:-1]}…" for key, text in texts.items()}
    remarks = Remarks.objects.filter(conversation__in=[each.conversation_id for each in results])
    reasons: dict[UUID | None, list[str]] = dict(remarks.values_list("conversation", "reasons"))
    found = []
    for each in results:
        checks = cases.checks_in(each.checks)
        why = reasons.get(each.conversation_id, [""] * len(checks))
        found.append(Shown(each, answers.get(each.answer_id), list(zip(checks, why, strict=True))))
    return found


def pairs(before: Evaluation, after: Evaluation) -> list[Pair]:
    """One for each case, the regressions first."""
    old, new = ({result.case_id: result for result in of(each)} for each in (before, after))
    found = [Pair(each.case, old.get(key), new.get(key)) for key, each in (old | new).items()]
    return sorted(found, key=lambda pair: _ORDER.index(pair.change))


def unreadable(evaluation: Evaluation) -> list[str]:
    """The collections that its agent has, and that the account which asks may not read."""
    account = User.objects.filter(tenant=evaluation.tenant_id, external_id=tester.EXTERNAL_ID).first()
    if not (account and evaluation.agent):
        return []
    given = Collection.objects.filter(agents__in=members.Rosters().reach([evaluation.agent]))
    closed = given.exclude(pk__in=Collection.objects.visible_to(account).values("pk"))
    return sorted(set(closed.values_list("name", flat=True)))
