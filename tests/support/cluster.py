"""A real cluster for a test: `with running_cluster(tmp_path, model) as cluster:`."""

from contextlib import contextmanager

from launcher import cluster as launcher
from tests.support import needs
from tests.support.server import run_together, user_commands, variables_for


class Cluster(launcher.Cluster):
    def add_user(self, name, *options, agents=None):
        """Returns an API token. `agents` is the text of an agent file."""
        if agents:
            (path := self.folder / "agents.yaml").write_text(agents)
        return run_together(self.env, user_commands(name, *options, agents=agents and path)).split()[-1]

    def print_logs(self):
        for process in [*self.servers, *self.workers]:
            if process.log.exists():
                print(f"--- {process.name}\n{process.log.read_text()[-6000:]}")


@contextmanager
def running_cluster(folder, model=None, *, servers=2, workers=2, start=True, **variables):
    """The test tools are on offer. Without `start`, only PostgreSQL and Redis run."""
    if advice := launcher.missing():
        needs.missing(" ".join(advice))
    variables = variables_for(model) | {"CHATAPP_TOOL_MODULES": "tests.support.tools"} | variables
    cluster = Cluster(folder, variables, servers=servers, workers=workers, postgres_settings=["fsync=off"])
    try:
        cluster.start() if start else cluster.start_storage()
        yield cluster
    finally:
        cluster.kill()
        cluster.print_logs()  # Shown if the test fails.
