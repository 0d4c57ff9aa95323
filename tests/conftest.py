import hypothesis
import pytest

from tests.support.model_server import ScriptedModel

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def model():
    server = ScriptedModel()
    yield server
    server.close()
