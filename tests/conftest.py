import gc
import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from foldproof.cli import run

os.environ.setdefault("MPLBACKEND", "Agg")
# As in the command, which proofs make slow otherwise.
os.environ.setdefault("SYMPY_CACHE_SIZE", "50000")
gc.set_threshold(200_000, 20)

untimed = {"deadline": None, "suppress_health_check": list(HealthCheck), "database": None}
settings.register_profile("quick", max_examples=25, derandomize=True, **untimed)
settings.register_profile("deep", max_examples=1000, **untimed)
settings.load_profile("quick")  # `--hypothesis-profile deep` overrides it


SLOW_FIXTURES = {"whole_measurement", "plain_install"}
"""Each takes about a minute to make, so a test that uses one is slow."""


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep tests that share a costly fixture on one worker: a file's, and all of the lesson's."""
    for item in items:
        group = "teach" if item.path.parent.name == "teach" else item.path.stem
        item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{group}"))


def pytest_runtest_setup(item):
    slow = item.get_closest_marker("slow") or SLOW_FIXTURES & set(getattr(item, "fixturenames", ()))
    if slow and not item.config.getoption("--slow"):
        pytest.skip("runs with --slow")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refused(self, cause):
        """Bad input gets exit status 2 and one line that names the cause."""
        return self.status == 2 and cause in self.err and self.err.count("\n") == 1


@pytest.fixture
def cli(capsys):
    def invoke(*arguments):
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return invoke
