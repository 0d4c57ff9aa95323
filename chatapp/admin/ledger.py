"""ModelCall."""

from chatapp.admin.base import ConsoleAdmin
from chatapp.models import ModelCall


class ModelCallAdmin(ConsoleAdmin[ModelCall]):
    pass
