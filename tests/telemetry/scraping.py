"""Reading the page of metrics, as Prometheus would."""

from prometheus_client.parser import text_string_to_metric_families

from tests.support.api import over_asgi
from tests.support.sockets import bearer

TOKEN = "metrics-token-0123456789"


class Scrape:
    def __init__(self, text):
        self.text = text
        self.families = list(text_string_to_metric_families(text))

    def __call__(self, name, **labels):
        """The sum of the samples that have these labels, or None."""
        samples = [
            each for family in self.families for each in family.samples if each.name == f"chatapp_{name}"
        ]
        values = [sample.value for sample in samples if labels.items() <= sample.labels.items()]
        return sum(values) if values else None


async def scrape():
    response = await over_asgi("GET", "/metrics", headers=bearer(TOKEN))
    assert response.status_code == 200
    return Scrape(response.content.decode())
