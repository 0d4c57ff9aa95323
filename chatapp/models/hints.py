"""What SQLite's planner must be told, since it keeps no statistics."""

from typing import Any

from django.db.models import BooleanField, Func


class Common(Func):
    """A condition that much of a table may meet. SQLite would take any equality to match about ten rows."""

    template = "%(expressions)s"
    output_field = BooleanField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="likelihood(%(expressions)s, 0.5)", **context)
