import io
import math
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldproof.errors import InputError, TooLargeError
from foldproof.network import Block, Layer, Network, load, save

VERSION_1 = Path(__file__).parent / "files" / "version-1.npz"
VERSION_3 = VERSION_1.with_name("version-3.npz")
ARRAYS = dict(np.load(VERSION_1))


def edited(folder, **changes):
    arrays = {name: array for name, array in (ARRAYS | changes).items() if array is not None}
    np.savez(folder / "edited.npz", **arrays)
    return folder / "edited.npz"


def with_member(folder, name, content, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(edited(folder, **{name: None}), "a", method) as archive:
        archive.writestr(f"{name}.npy", content)
    return folder / "edited.npz"


def test_version_1_still_opens():
    network = load(VERSION_1)
    # (1, −1, 2, 0) → (1.5, t + 3, 2.5, 2t) → (2, 1.5t − 3t − 9, 2.5 + 2t), with t the float 0.1.
    assert network.evaluate_exact([1, -1, 2, 0]) == (2 - 5 - 4 * Fraction(0.1) + Fraction(1, 4),)
    assert (network.size.weights, network.size.shared_weights) == (13, 7)
    assert network.dtype == "float64"


def test_version_2_still_opens():
    network = load(VERSION_1.with_name("version-2.npz"))
    # (4, 1) → (2.25, 5), and the weight on the first input is known only to within 2⁻³⁰.
    assert (network([4, 1]), network.dtype) == (-0.75, "float16")
    assert network.deviation([4, 1])[0] == pytest.approx(4 * 2.0**-30)


def test_version_3_still_opens():
    network = load(VERSION_3)
    expected = math.tanh(2 - 1) + 0.5 * math.expm1(-3) - 2 * 2
    assert network([2, 1]) == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"activations": np.array([b"tanh", b"swish", b"identity"])}, "swish"),
        ({"activations": np.array([b"tanh", b"elu nan", b"identity"])}, "unusual constants"),
        ({"activations": np.array([b"tanh", b"", b"identity"])}, "damaged"),
        ({"units": np.array([0, 1, -1])}, "no activation"),
        ({"units": np.array([0, 1])}, "'units' has shape"),
        ({"foldproof_network": 2}, "unknown kind"),
    ],
)
def test_a_wrong_activation_is_named(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        load(edited(tmp_path, **dict(np.load(VERSION_3)) | changes))


def test_shared_blocks_stay_shared(tmp_path):
    block = Block([[1, 2], [3, 4]])
    save(Network([Layer(((block, 10**5),))] * 100), tmp_path / "wide.npz")
    assert (tmp_path / "wide.npz").stat().st_size < 3000
    size = load(tmp_path / "wide.npz").size
    assert (size.weights, size.shared_weights) == (4 * 10**7, 4)


def test_a_weight_changed_with_numpy_is_followed(tmp_path):
    weights = ARRAYS["weights"].copy()
    weights[-1] = 0
    assert load(edited(tmp_path, weights=weights))([1, -1, 2, 0]) == 2.25


def test_other_byte_orders_and_layouts_mean_the_same(tmp_path):
    other = {k: x.astype(x.dtype.newbyteorder(">"), order="F") for k, x in ARRAYS.items()}
    point = [1, -1, 2, 0.5]
    assert load(edited(tmp_path, **other))(point) == load(VERSION_1)(point)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"foldproof_network": None}, "not a foldproof network"),
        ({"foldproof_network": 4}, "version 4 .* upgrade"),
        ({"foldproof_network": 2}, "'radii' is missing"),
        ({"biases": None}, "'biases' is missing"),
        ({"weights": ARRAYS["weights"] * np.nan}, "nan or infinite"),
        ({"biases": ARRAYS["biases"] + np.inf}, "nan or infinite"),
        ({"weights": ARRAYS["weights"].astype(object)}, "type object"),
        ({"weights": ARRAYS["weights"].astype(int)}, "type int"),
        ({"weights": ARRAYS["weights"][1:]}, "'weights' has shape"),
        ({"columns": ARRAYS["columns"] * 0}, "do not ascend"),
        ({"columns": ARRAYS["columns"] + 5}, "out of range"),
        ({"columns": ARRAYS["columns"] - 1}, "out of range"),
        ({"row_lengths": [-1, 4, 2, 2]}, "impossible length"),
        ({"row_lengths": [1, 1, 2, 2]}, "do not match"),
        ({"uses": ARRAYS["uses"] + 1}, "no block"),
        ({"uses": ARRAYS["uses"] * [1, 10**17]}, "past the limit"),
        ({"blocks": ARRAYS["blocks"] * [1, 10**12, 1]}, "past the limit"),
        ({"layers": ARRAYS["layers"] * [1, 2]}, "unknown kind"),
        ({"layers": ARRAYS["layers"][1:]}, "do not match"),
        ({"layers": np.ones((100_001, 2), int)}, "past the limit"),
    ],
)
def test_a_wrong_array_is_named(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        load(edited(tmp_path, **changes))


@pytest.mark.parametrize(("name", "shape"), [("weights", (10**12,)), ("uses", (50_000, 2))])
def test_a_header_that_lies_allocates_nothing(tmp_path, name, shape):
    header = io.BytesIO()
    fields = {"descr": ARRAYS[name].dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    with pytest.raises(InputError, match="shape"):
        load(with_member(tmp_path, name, header.getvalue() + bytes(56)))


def test_a_zip_bomb_is_refused_unpacked(tmp_path):
    with zipfile.ZipFile(edited(tmp_path), "a") as archive:
        archive.writestr("padding.npy", b"")
        archive.getinfo("padding.npy").file_size = 2**31 - 1
    with pytest.raises(TooLargeError, match="unpacked bytes"):
        load(tmp_path / "edited.npz")
    with pytest.raises(InputError, match="compression"):
        load(with_member(tmp_path, "weights", bytes(100), zipfile.ZIP_BZIP2))


@given(
    st.sampled_from(["layers", "uses", "blocks", "row_lengths", "columns"]),
    st.integers(0, 99),
    st.integers(-2, 5) | st.integers(-(2**63), 2**63 - 1),
)
@settings(max_examples=10 * settings().max_examples)
def test_any_wrong_count_is_refused_or_gives_a_working_network(folder, name, place, number):
    array = ARRAYS[name].astype(np.int64)
    array.flat[place % array.size] = number
    try:
        network = load(edited(folder, **{name: array}))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        if network.inputs < 1000:
            point = np.ones(network.inputs)
            assert network(point) == pytest.approx(float(network.evaluate_exact(point)[0]))
