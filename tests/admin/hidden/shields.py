from chatapp.models import Conversation, ShieldHit, Tenant


def rows(known):
    where = {"tenant": known[Tenant], "conversation": known[Conversation]}
    return [ShieldHit.objects.create(agent_name="hush-agent", rule="email", place="message", **where)]
