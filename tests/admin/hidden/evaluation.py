from chatapp.evaluation import actions
from chatapp.models import Agent, CaseSet


def rows(known):
    agent = known[Agent]
    case_set = CaseSet.objects.create(tenant=agent.tenant, name="hush-set")
    checks = [{"kind": "contains", "value": "hush"}]
    case = case_set.cases.create(tenant=agent.tenant, name="hush-case", question="hush?", checks=checks)
    return [case_set, case, actions.start(case_set, agent, None), agent.versions.get()]
