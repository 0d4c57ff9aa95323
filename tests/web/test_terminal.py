"""What the `chatapp` command says about itself, and about a model that is off."""

import tomllib

from tests.support.server import ROOT


def test_version_and_help_are_chatapps_own(install):
    site = install(empty=True)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert site.run("--version").stdout == f"chatapp {version}\n"
    usage = site.run("--help").stdout
    assert "Migrate, resume unfinished runs, and serve." in usage
    assert "startproject" not in usage


def test_a_model_that_is_off_is_not_said_to_load(install):
    with install() as site:
        site.start().printed("No model can answer yet")
        assert "Loading" not in "".join(site.output)
