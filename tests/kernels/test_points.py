"""The user's own points, and the files that hold them."""

import numpy as np
import pytest

from foldproof.errors import InputError, TooLargeError
from foldproof.kernels import check
from foldproof.kernels.domains import read_points

CLOUD = np.random.default_rng(1).normal(size=(60, 2))


def test_a_witness_is_a_few_of_the_given_rows():
    points = np.vstack([CLOUD[:5], CLOUD])
    found = check("tanh", points=points)
    assert found.verdict == "refuted" and len(found.rows) <= 4
    assert np.array_equal(found.points, points[np.array(found.rows) - 1])
    assert found.coefficients @ np.tanh(found.points @ found.points.T + 1) @ found.coefficients < 0


def test_an_invalid_kernel_is_certified_on_points_where_it_holds():
    # Two points at distance ½, one of them repeated: the eigenvalues are 1 ± ½.
    found = check("max(1-r,0)", points=[[0, 0], [0.5, 0], [0, 0]])
    assert found.verdict == "certified"
    assert 0.49 <= float(found.reason.split()[-1]) <= 0.5


def test_a_singular_matrix_is_neither_refuted_nor_certified():
    assert check(lambda X, Y: X @ Y.T, points=CLOUD).verdict == "undecided"
    assert check("cos(r)", points=[[t, 0] for t in range(9)]).verdict == "undecided"


def test_a_slight_asymmetry_is_not_certified():
    assert check("exp(-r) + x1/1e9", points=CLOUD[:5]).verdict == "undecided"


def test_a_proof_covers_the_points_only_inside_its_domain():
    assert check("min", points=[1, 2, 3]).verdict == "proved"
    assert check("min", points=[1, -2, 3]).rows == (2,)


def test_nan_on_the_points_is_refused():
    with pytest.raises(InputError, match="is nan at x = 2, y = -1"):
        check("(1+x*y)^0.5", points=[2, -1])


def test_a_text_file(tmp_path):
    (tmp_path / "p.csv").write_bytes('\ufeff"a";"b"\r\n0,5;-1\r\n2;300\r\n'.encode())
    assert read_points(tmp_path / "p.csv").tolist() == [[0.5, -1], [2, 300]]


def test_npy(tmp_path):
    np.save(tmp_path / "p.npy", CLOUD)
    assert np.array_equal(read_points(tmp_path / "p.npy"), CLOUD)
    np.save(tmp_path / "q.npy", np.array([{}], dtype=object))
    with pytest.raises(InputError, match="no array of numbers"):
        read_points(tmp_path / "q.npy")


@pytest.mark.parametrize(("content", "cause"), [(b"1,2\n3,cat", "'cat'"), (b"1\n1e999", "1e999")])
def test_a_bad_file_names_its_cause(tmp_path, content, cause):
    (tmp_path / "p.csv").write_bytes(content)
    with pytest.raises(InputError) as caught:
        read_points(tmp_path / "p.csv")
    assert cause in str(caught.value) and "p.csv" in str(caught.value)


def test_too_many_points(tmp_path):
    (tmp_path / "p.csv").write_text("1,2\n" * 4001)
    for points in (tmp_path / "p.csv", np.zeros((4001, 2))):
        with pytest.raises(TooLargeError, match="4,000"):
            check("gaussian", points=points)
