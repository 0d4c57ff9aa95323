"""Every background job meets an outage again and again. The log tells of it only now and then."""

import logging

from chatapp.core import outages
from chatapp.telemetry import failures, ids

QUIET_SECONDS = 30


class Repeats(logging.Filter):
    """Lines that belong to one request are all kept."""

    def __init__(self) -> None:
        super().__init__()
        self._told: dict[tuple[str, ...], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        given = [*(record.args or ()), record.exc_info and record.exc_info[1]]
        errors = [each for each in given if isinstance(each, BaseException)]
        if "request_id" in ids.current() or not (
            record.name == "psycopg.pool" or any(map(outages.cause_of, errors))
        ):
            return True
        key = (record.name, str(record.msg), *map(failures.summary, errors))
        # A copy, since any thread may log.
        recent = {told: at for told, at in self._told.items() if 0 <= record.created - at < QUIET_SECONDS}
        self._told = {key: record.created} | recent
        return key not in recent
