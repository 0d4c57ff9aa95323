"""Conversations as an import leaves them: messages without runs, and no log."""

from chatapp.models import Conversation, Message
from chatapp.models.transactions import writing


def plant(user, *paths):
    """Each path spells a branch, as "Q1 A1 Q2"; the last is the current one. Returns the messages by text."""
    messages = {}
    with writing():
        conversation = Conversation.objects.create(user=user, tenant=user.tenant, title="Imported")
        for path in paths:
            previous = None
            for text in path.split():
                if text not in messages:
                    asks = text.startswith("Q")
                    messages[text] = Message(
                        conversation=conversation,
                        seq=len(messages) + 1,
                        previous=previous,
                        role="user" if asks else "assistant",
                        phase="" if asks else "complete",
                        status="complete",
                        content=text,
                    )
                previous = messages[text]
        Message.objects.bulk_create(messages.values())
        conversation.head = previous
        conversation.seq = conversation.pruned_seq = len(messages) + 1
        conversation.save()
    return str(conversation.id), {text: str(message.id) for text, message in messages.items()}
