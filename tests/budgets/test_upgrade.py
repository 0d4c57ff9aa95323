from importlib import import_module

from django.apps import apps

from chatapp.accounts import usage
from chatapp.accounts.usage import Spent
from chatapp.budgets import standing
from chatapp.models import Conversation, Run
from tests.budgets.books import budget


def ran(user, model, tokens, parent=None, **fields):
    conversation = Conversation.objects.create(tenant=user.tenant, user=user)
    return Run.objects.create(
        conversation=conversation,
        question=conversation.messages.create(seq=1),
        user=user,
        seq=1,
        parent=parent,
        root=parent and (parent.root or parent),
        model_name=model,
        input_tokens=tokens,
        **{"attempt": 0 if parent else 1} | fields,
    )


def test_runs_from_before_the_ledger_are_entered_in_it(owner):
    ran(owner, "small", 100, ran(owner, "medium", 300, ran(owner, "large", 1000)))
    ran(owner, "imported", 9000, attempt=0)
    import_module("chatapp.migrations.0009_budgets").enter_earlier_runs(apps, None)
    by_model = [("large", Spent(1, 700)), ("medium", Spent(0, 200)), ("small", Spent(0, 100))]
    assert usage.report(owner).by_model() == by_model
    budget(owner, tokens=5000)
    assert standing.of_user(owner)[0].tokens_left == 4000
