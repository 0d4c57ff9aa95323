"""What users think of answers."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from chatapp.models.conversations import Conversation, Message


class Feedback(models.Model):
    """By the conversation's owner."""

    class Rating(models.TextChoices):
        UP = "up", _("Good")
        DOWN = "down", _("Bad")

    class Category(models.TextChoices):
        INCORRECT = "incorrect", _("Incorrect")
        NOT_RELEVANT = "not_relevant", _("Not relevant")
        INCOMPLETE = "incomplete", _("Incomplete")
        OUTDATED = "outdated", _("Outdated")
        UNSAFE = "unsafe", _("Unsafe")
        OTHER = "other", _("Other")

    message = models.OneToOneField(Message, models.DO_NOTHING, primary_key=True, related_name="feedback")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="feedback")
    rating = models.CharField(max_length=4, choices=Rating)
    categories = models.CharField(max_length=100, blank=True, help_text="With a space between two.")
    comment = models.TextField(blank=True)
    updated_at = models.DateTimeField("given", default=timezone.now, db_index=True)

    class Meta:
        verbose_name = "rating"
        indexes = [
            models.Index(fields=["conversation"], condition=models.Q(rating=rating), name=f"rated_{rating}")
            for rating in ("up", "down")
        ]

    def __str__(self) -> str:
        return f"{self.get_rating_display()} answer in “{self.conversation}”"
