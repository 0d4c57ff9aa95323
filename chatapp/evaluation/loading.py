"""Test sets from files into the database, all or nothing, and out again."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from chatapp import audit
from chatapp.agents import chat_models, defaults, rules
from chatapp.agents.export import as_yaml
from chatapp.agents.files import PROBLEMS_PER_FILE, Place, Problem
from chatapp.core.errors import ChatError, Invalid, NotFound
from chatapp.evaluation import cases, files
from chatapp.evaluation.cases import Turn
from chatapp.models import Case, CaseSet, Tenant, User
from chatapp.models.transactions import reading, writing

_WRITTEN = ["instructions", "history", "question", "checks"]


@dataclass(frozen=True)
class Loaded:
    case_set: CaseSet
    case_ids: list[int]
    """Those in the file. The set keeps any others that it had."""
    created: int
    updated: int

    def __str__(self) -> str:
        unchanged = len(self.case_ids) - self.created - self.updated
        return f"{self.case_set}: {self.created} created, {self.updated} updated, {unchanged} unchanged"


def read(paths: Sequence[Path]) -> dict[Path, bytes]:
    contents = {}
    for path in paths:
        try:
            with path.open("rb") as file:
                contents[path] = file.read(files.FILE_BYTES + 1)
        except OSError as error:
            raise Invalid(f"{path}: {error.strerror}.") from None
    return contents


def load(contents: Mapping[Path, bytes], tenant: Tenant, by: User | None = None) -> list[Loaded]:
    """Raises `Invalid` with every problem, one a line."""
    problems: list[Problem] = []
    definitions: list[tuple[Path, files.Definition]] = []
    for path, data in contents.items():
        reader = files.Reader(cases.callable_tools(tenant.pk))
        definitions += [(path, each) for each in reader.sets(data)]
        mistakes = sorted(reader.mistakes, key=lambda each: each.line)[:PROBLEMS_PER_FILE]
        problems += [Problem(Place(path, each.line), str(each)) for each in mistakes]
    with writing():
        loaded: dict[str, Loaded] = {}
        for path, definition in definitions:
            try:
                if definition.name in loaded:
                    raise _Refused("name", f'The set "{definition.name}" is already defined.')
                loaded[definition.name] = _apply(definition, tenant)
            except _Refused as refusal:
                key, cause = refusal.args
                problems.append(Problem(Place(path, definition.lines.get(key)), f"{key}: {cause}"))
        if problems:
            raise Invalid("\n".join(["Nothing was loaded.", *map(str, problems)]))
        for each in loaded.values():
            audit.record(by, "test_set.loaded", each.case_set, created=each.created, updated=each.updated)
    return list(loaded.values())


def tenant(slug: str) -> Tenant:
    if (found := defaults.existing_tenant(slug)) is None:
        raise NotFound(rules.unknown("tenant", slug, list(Tenant.objects.values_list("slug", flat=True))))
    return found


def named(tenant: Tenant, names: Sequence[str]) -> list[CaseSet]:
    """With no names, all of the tenant's."""
    sets = {each.name: each for each in CaseSet.objects.filter(tenant=tenant)}
    if not sets:
        raise NotFound(f"The tenant {tenant.slug} has no test sets. Load some with `chatapp loadcases`.")
    if missing := [name for name in names if name not in sets]:
        raise NotFound(rules.unknown("test set", missing[0], sets))
    return [sets[name] for name in dict.fromkeys(names or sets)]


def export(sets: Sequence[CaseSet], by: User | None = None) -> str:
    with reading():
        text = "---\n".join(as_yaml(_document(each)) for each in sets)
    audit.record_each(by, "test_set.exported", sets)
    return text


class _Refused(Exception):
    """Its arguments are the key and the cause."""


def _apply(definition: files.Definition, tenant: Tenant) -> Loaded:
    agents = {agent.name: agent for agent in tenant.agents.all()}
    if definition.agent and definition.agent not in agents:
        raise _Refused("agent", rules.unknown("agent", definition.agent, agents))
    case_set, _ = CaseSet.objects.get_or_create(tenant=tenant, name=definition.name)
    case_set.description, case_set.agent = definition.description, agents.get(definition.agent)
    if definition.judge != (case_set.judge.name if case_set.judge else ""):
        try:
            case_set.judge = (
                chat_models.find_or_add(tenant.pk, definition.judge)[0] if definition.judge else None
            )
        except ChatError as error:
            raise _Refused("judge", error.message) from None
    stored = {case.name: case for case in case_set.cases.all()}
    new = [case for case in definition.cases if case.name not in stored]
    try:
        cases.check_room(case_set, len(new))
    except Invalid as error:
        raise _Refused("cases", error.message) from None
    case_set.save()
    updated = 0
    for case in definition.cases:
        case.tenant, case.case_set = tenant, case_set
        if old := stored.get(case.name):
            case.pk = old.pk
            if _entry(old) != _entry(case):
                # Where it came from stays, so that it still goes when its author is erased.
                updated += case_set.cases.filter(pk=old.pk).update(
                    **{key: getattr(case, key) for key in _WRITTEN}
                )
    Case.objects.bulk_create(new, batch_size=100)
    return Loaded(case_set, [case.pk for case in definition.cases], len(new), updated)


def _document(case_set: CaseSet) -> dict[str, object]:
    return _filled(
        name=case_set.name,
        description=case_set.description,
        agent=case_set.agent and case_set.agent.name,
        judge=case_set.judge and case_set.judge.name,
        cases=[_entry(case) for case in case_set.cases.order_by("pk")],
    )


def _entry(case: Case) -> dict[str, object]:
    return _filled(
        name=case.name,
        instructions=case.instructions,
        history=list(_messages(cases.turns_in(case.history))),
        question=case.question,
        checks=[
            {each.kind: each.value} if each.value else each.kind for each in cases.checks_in(case.checks)
        ],
    )


def _messages(turns: Sequence[Turn]) -> Iterator[dict[str, object]]:
    for turn in turns:
        if turn.role == "tool":
            yield _filled(tool=turn.tool, arguments=json.loads(turn.arguments), result=turn.text)
        else:
            yield {turn.role: turn.text}


def _filled(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}
