from chatapp.models import Event, Run
from chatapp.runs import actions, claims
from chatapp.workers import absence


def test_the_page_says_once_that_no_worker_runs_until_one_takes_the_run(owner, endpoint, client):
    client.force_login(owner)
    first = actions.send(owner, actions.Question(content="Anyone?"))
    actions.send(owner, actions.Question(content="Hello?", conversation_id=first.conversation_id))
    before = Event.objects.count()
    for _ in range(2):
        absence._tell_those_who_wait()
    assert Event.objects.count() == before + 1
    assert absence.NOTICE in client.get(f"/c/{first.conversation_id}/").text

    assert claims.take(first.conversation_id)
    absence._tell_those_who_wait()
    assert not Run.objects.exclude(notice="").exists()
