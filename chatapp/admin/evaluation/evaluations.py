"""Evaluation."""

from chatapp.admin.base import ConsoleAdmin
from chatapp.models import Evaluation


class EvaluationAdmin(ConsoleAdmin[Evaluation]):
    pass
