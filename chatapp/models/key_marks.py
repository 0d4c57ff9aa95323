"""Which keys a process must know to use this database."""

from collections.abc import Iterable

from django.db import models

from chatapp.models.transactions import writing


class KeyMark(models.Model):
    """Of a key that has signed or encrypted since the last rotation."""

    mark = models.CharField(primary_key=True, max_length=16)

    def __str__(self) -> str:
        return self.mark

    @staticmethod
    def add(marks: Iterable[str]) -> None:
        with writing():
            KeyMark.objects.bulk_create([KeyMark(mark=mark) for mark in marks], ignore_conflicts=True)
