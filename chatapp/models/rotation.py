"""Encrypting every stored secret anew. Old and new keys both work throughout, so it may stop anywhere."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cryptography.fernet import Fernet, InvalidToken
from django.apps import apps
from django.conf import settings
from django.db.models import Model

from chatapp.models import encryption, keys
from chatapp.models.key_marks import KeyMark
from chatapp.models.transactions import writing


@dataclass
class Outcome:
    rotated: int = 0
    unreadable: list[Model] = field(default_factory=list)


def columns() -> Iterator[tuple[type[Model], str]]:
    for model in apps.get_models():
        if not model._meta.proxy:
            yield from ((model, f.name) for f in model._meta.fields if f.name.startswith("encrypted_"))


def rotate() -> Outcome:
    """To a new key in the data folder or, if the environment has the secret, to that one.

    The caller keeps other rotations, and processes that would start, waiting.
    """
    outcome = Outcome()
    if settings.SECRET_KEY_IS_GENERATED:
        keys.store([Fernet.generate_key(), *keys.stored()])
    KeyMark.add(keys.marks_in_use())
    for model, column in columns():
        holding = model._base_manager.exclude(**{column: ""}).exclude(**{column: None})
        for key, stored in list(holding.values_list("pk", column)):
            _rotate(model, column, key, stored, outcome)
    with writing():
        KeyMark.objects.exclude(mark__in=keys.marks_in_use()).delete()
    if settings.SECRET_KEY_IS_GENERATED and not outcome.unreadable:
        # The one before stays: a form that was being saved meanwhile may have used it.
        keys.store(keys.stored()[:2])
    return outcome


def _rotate(model: type[Model], column: str, key: object, stored: str, outcome: Outcome) -> None:
    # Only if it is still that value: staff may have typed a new one meanwhile.
    unchanged = model._base_manager.filter(pk=key, **{column: stored})
    try:
        renewed = encryption.cipher().rotate(stored).decode()
    except InvalidToken:
        outcome.unreadable += unchanged
        return
    with writing():
        outcome.rotated += unchanged.update(**{column: renewed})
