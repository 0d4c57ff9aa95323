"""`chatapp exportaudit [--tenant SLUG] [--since DAY] [--until DAY]`"""

import sys
from argparse import ArgumentParser
from typing import Any

from chatapp import audit
from chatapp.audit import entries
from chatapp.core import jsontext
from chatapp.management import base, selection
from chatapp.models import AuditEntry


class Command(base.Command):
    help = "Print the audit record as JSON Lines, the oldest entry first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        selection.add_arguments(parser)

    def handle(self, **options: Any) -> None:
        chosen = selection.narrow(AuditEntry.objects.all(), "created_at", options)
        audit.record(None, "audit_record.exported", selection.tenant(options), format="jsonl")
        columns = [field.attname for field in AuditEntry._meta.fields]
        for batch in entries.in_batches(chosen):
            lines = (jsontext.dump({column: getattr(entry, column) for column in columns}) for entry in batch)
            sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
        sys.stdout.buffer.flush()
