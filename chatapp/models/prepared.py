"""Querysets that are compiled once. Building and compiling one costs ten times what a lookup by index does.

    @prepared
    def _named(user: User, name: str) -> QuerySet[Agent]:
        return Agent.objects.visible_to(user).filter(name=name)

`_named(user, "expert")` is then a list of agents. Only the SQL is kept: each call asks the database.

The function runs once, with stand-ins for its arguments, and can only hand those to filters. A row's
stand-in has its keys, and no other field. None, True and False come as themselves. There is one statement
for each of those, and for each length of a list, set or tuple.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, wraps
from inspect import signature
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.core.signals import setting_changed
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Expression, Field, Model, QuerySet, query
from django.db.models.base import ModelState
from django.dispatch import receiver

P = ParamSpec("P")
M = TypeVar("M", bound=Model)
Row = TypeVar("Row")

LONGEST_LIST = 24
"""A longer one goes through the ORM, or its lengths would fill the memory with statements."""
_LISTS = (list, set, frozenset, tuple)
_statements: dict[object, "_Statement"] = {}


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """For a queryset of rows or a `values_list`. Arguments go by position."""
    untyped: Callable[..., QuerySet[Any, Row]] = build
    ids = [at for at, each in enumerate(signature(build).parameters.values()) if each.annotation is UUID]

    @wraps(build)
    def run(*args: P.args, **kwargs: P.kwargs) -> list[Row]:
        if kwargs or any(isinstance(each, _LISTS) and len(each) > LONGEST_LIST for each in args):
            return list(build(*args, **kwargs))
        given = [list(each) if isinstance(each, _LISTS) else each for each in args]
        for at in ids:  # As the ORM, take one that is written out. On SQLite it would match nothing.
            if isinstance(written := given[at], str):
                given[at] = UUID(written)
        database = connections[DEFAULT_DB_ALIAS]
        if (statement := _statements.get(key := (build, database.vendor, *map(_shape, given)))) is None:
            try:
                statement = _statements[key] = _Statement(untyped(*map(_stand_in, range(len(given)), given)))
            except EmptyResultSet:
                return []
        values = [each.value(given, database) if type(each) is _Slot else each for each in statement.values]
        return statement.fetch(database, statement.sql, values)

    return run


def first(rows: Sequence[Row]) -> Row | None:
    return rows[0] if rows else None


def raw(table: type[M], sql: str, values: Sequence[object]) -> list[M]:
    """As the ORM's, for SQL that selects `columns(table, ...)`."""
    database = connections[DEFAULT_DB_ALIAS]
    if (statement := _statements.get(key := (table, database.vendor))) is None:
        statement = _statements[key] = _Statement(table._base_manager.all())
    return statement.fetch(database, sql, values)


@cache
def columns(table: type[Model], alias: str) -> str:
    return ", ".join(f'{alias}."{field.column}"' for field in table._meta.concrete_fields)


@receiver(setting_changed)
def _forget(**details: object) -> None:
    """A queryset may depend on a setting."""
    _statements.clear()


class _Slot(Expression):
    """Stands for an argument or, with `part`, for an item or an attribute of it."""

    def __init__(self, position: int, part: int | str | None = None) -> None:
        super().__init__(Field())
        self._position, self._part = position, part

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]

    def value(self, given: Sequence[Any], database: BaseDatabaseWrapper) -> object:
        value = given[self._position]
        if self._part is not None:
            value = value[self._part] if isinstance(self._part, int) else getattr(value, self._part)
        if isinstance(value, Model):
            value = value.pk
        if isinstance(value, UUID):
            return value.hex
        return database.ops.adapt_datetimefield_value(value) if isinstance(value, datetime) else value


class _Slots(Expression):
    """Stands for a list, on the right of `__in`."""

    def __init__(self, position: int, length: int) -> None:
        super().__init__(Field())
        self._items = [_Slot(position, index) for index in range(length)]

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        if not self._items:
            raise EmptyResultSet
        return f"({', '.join(['%s'] * len(self._items))})", list(self._items)


def _shape(value: object) -> object:
    if isinstance(value, list):
        return (len(value),)
    return value if value is None or isinstance(value, bool) else type(value)


def _stand_in(position: int, value: object) -> object:
    if isinstance(value, list):
        return _Slots(position, len(value))
    if value is None or isinstance(value, bool):
        return value
    slot = _Slot(position)
    if isinstance(value, Model):
        for key in ["pk", *(f.attname for f in value._meta.concrete_fields if f.is_relation)]:
            setattr(slot, key, _Slot(position, key))
    return slot


class _Statement:
    """What Django's compiler and its iterables work out anew for each query."""

    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.values = compiler.as_sql()
        self._width = compiler.col_count
        converters = compiler.get_converters([column for column, *_ in compiler.select[: self._width]])
        self._converters = [(at, each, column) for at, (own, column) in converters.items() for each in own]
        self._make = _maker(queryset, compiler)

    def fetch(self, database: BaseDatabaseWrapper, sql: str, values: Sequence[Any]) -> list[Any]:
        with database.cursor() as cursor:
            cursor.execute(sql, values)
            rows = [list(row[: self._width]) for row in cursor.fetchall()]
        for row in rows:
            for at, convert, column in self._converters:
                row[at] = convert(row[at], column, database)
        return list(map(self._make, rows))


def _maker(queryset: Any, compiler: Any) -> Callable[[list[Any]], object]:
    if queryset._iterable_class is query.FlatValuesListIterable:
        return lambda row: row[0]
    if queryset._iterable_class is query.ValuesListIterable:
        return tuple
    if queryset._iterable_class is not query.ModelIterable or queryset._prefetch_related_lookups:
        raise TypeError("Only rows and plain values_list() can be prepared, and without prefetching.")
    build, annotations = _builder(compiler.klass_info, compiler.select), compiler.annotation_col_map

    def make(row: list[Any]) -> object:
        made = build(row)
        for name, at in annotations.items():
            setattr(made, name, row[at])
        return made

    return make if annotations else build


def _builder(info: dict[str, Any], select: list[Any]) -> Callable[[list[Any]], Any]:
    """Makes a table's row as unpickling would, with those that `select_related` has joined to it."""
    table, places = info["model"], info["select_fields"]
    names = [select[at][0].target.attname for at in places]
    key, own = places[names.index(table._meta.pk_fields[0].attname)], slice(places[0], places[-1] + 1)
    joined = [(each["local_setter"], _builder(each, select)) for each in info.get("related_klass_infos", ())]

    def build(row: list[Any]) -> Any:
        if row[key] is None:  # An outer join found none.
            return None
        made = table.__new__(table)
        vars(made).update(zip(names, row[own], strict=True))
        state = made._state = ModelState()
        state.db, state.adding = DEFAULT_DB_ALIAS, False
        for attach, other in joined:
            attach(made, other(row))
        return made

    return build
