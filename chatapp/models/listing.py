"""What a user's list of conversations has besides the conversations."""

from uuid import uuid4

from django.db import models

from chatapp.models.accounts import User


class Folder(models.Model):
    NAME_CHARS = 80

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="folders", db_index=False)
    name = models.CharField(max_length=NAME_CHARS)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_folder_per_name")]

    def __str__(self) -> str:
        return self.name


class ListChange(models.Model):
    """Tells every process to look again. It has no foreign keys, so that writing one waits for no lock."""

    user_id = models.BigIntegerField()
    conversation_id = models.UUIDField(null=True, help_text="Empty if anything in the list may have changed.")
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Change {self.pk}"
