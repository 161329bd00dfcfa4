import pytest

from foldproof.kernels.refutation.point_search import PointSearch


@pytest.fixture
def proof_alone(monkeypatch):
    """The prover has all its time, and the search for a refutation none."""
    monkeypatch.setattr(PointSearch, "late", True)
    monkeypatch.setattr(PointSearch, "has_frequencies", False)
