from chatapp.models import Budget, ModelCall, Tenant, User


def rows(known):
    owned = {"tenant": known[Tenant], "user": known[User]}
    return [
        Budget.objects.create(**owned, tokens=1000),
        ModelCall.objects.create(**owned, model_name="hush-model", purpose="answer"),
    ]
