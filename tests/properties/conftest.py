import pytest

from foldproof import verify


@pytest.fixture
def written(tmp_path):
    """Write VNN-LIB 1, with a line for the declarations and one for each assertion."""

    def write(network, *assertions, box=(-1, 1), name="p.vnnlib"):
        inputs = [f"X_{i}" for i in range(network.inputs)]
        names = inputs + [f"Y_{i}" for i in range(network.outputs)]
        lines = [" ".join(f"(declare-const {x} Real)" for x in names)]
        lines += [f"(assert {x})" for x in assertions]
        lines += [f"(assert (<= {box[0]} {x} {box[1]}))" for x in inputs if box]
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return write


@pytest.fixture
def ask(written):
    def asked(network, *assertions, time_limit=30, **options):
        return verify(network, written(network, *assertions, **options), time_limit=time_limit)

    return asked
