"""What an import has done, and what it could not keep."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, ConfigDict

NAMED_PROBLEMS = 100


class Loss(TextChoices):
    ATTACHMENTS = "attachments", _("Attached files")
    MEDIA = "media", _("Pictures, sound and other parts that are not text")
    HIDDEN = "hidden", _("Hidden and system messages")
    CITATIONS = "citations", _("Citations")
    SHORTENED = "shortened", _("The ends of very long texts")
    SETTINGS = "settings", _("Agents, models and instructions that cannot be chosen here")
    FILING = "filing", _("Folders and tags")


@dataclass(frozen=True)
class Problem:
    title: str
    reason: str


class Report(BaseModel):
    """Each conversation of the file is counted once, in one of the first five."""

    model_config = ConfigDict(defer_build=True)

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    empty: int = 0
    failed: int = 0
    messages: int = 0
    """The new questions and answers."""
    products: list[str] = []
    left_out: dict[Loss, int] = {}
    problems: list[Problem] = []
    """Of the first that failed."""

    @property
    def seen(self) -> int:
        return self.added + self.updated + self.unchanged + self.empty + self.failed

    @property
    def losses(self) -> list[tuple[str, int]]:
        return [(str(loss.label), count) for loss, count in self.left_out.items()]

    def lose(self, losses: Mapping[Loss, int]) -> None:
        self.left_out = dict(Counter(self.left_out) + Counter(losses))

    def fail(self, title: str, reason: str) -> None:
        self.failed += 1
        if len(self.problems) < NAMED_PROBLEMS:
            self.problems.append(Problem(title, reason))
