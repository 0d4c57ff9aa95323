"""Name `measured` and `traced` before `socket`, which starts the service."""

import pytest

from chatapp.api import bounded
from chatapp.telemetry import metrics, tracing
from tests.runs.conftest import cast  # noqa: F401
from tests.support.collector import Collector
from tests.telemetry.scraping import TOKEN


@pytest.fixture
def measured(settings, monkeypatch):
    monkeypatch.setattr(bounded, "SECONDS", 60)
    settings.METRICS_TOKEN = TOKEN
    metrics.current.cache_clear()
    yield
    metrics.current.cache_clear()


@pytest.fixture
def collector():
    with Collector() as running:
        yield running


@pytest.fixture
def traced(settings, collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    settings.TRACES_ENDPOINT = f"{collector.url}/v1/traces"
    tracing.current.cache_clear()
    tracer = tracing.current()
    yield collector
    tracer._provider.shutdown()
    tracing.current.cache_clear()
