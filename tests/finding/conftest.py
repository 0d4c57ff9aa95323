import pytest

from chatapp.models import Conversation


@pytest.fixture
def chat(owner):
    """Makes a conversation of these messages, straight in the database as an import does."""

    def make(*texts, user=owner, **fields):
        conversation = Conversation.objects.create(tenant=user.tenant, user=user, **fields)
        for seq, text in enumerate(texts):
            conversation.messages.create(seq=seq, role="user", status="complete", content=text)
        return conversation

    return make
