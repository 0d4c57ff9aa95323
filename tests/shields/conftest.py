import pytest

from chatapp.models import ShieldHit
from tests.runs.cast import Cast


@pytest.fixture
def cast(owner, served):
    return Cast(owner.tenant, served)


async def hits():
    rows = ShieldHit.objects.order_by("place", "rule").values_list("rule", "place", "count", "failed")
    return [(rule, place, "failed" if failed else count) async for rule, place, count, failed in rows]
