"""A refutation's command, as a shell reads it, gives the same refutation."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import foldproof as fp

HEAD = """\
from fractions import Fraction
import numpy as np
import sympy
import foldproof as fp

a = sympy.Symbol("a")
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def file(text, name="-it's $mine.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(HEAD + text, "utf-8")
        return name

    return file


@pytest.fixture
def replays(cli):
    if not shutil.which("sh"):
        pytest.skip("needs a POSIX shell")

    def check(result):
        assert result.verdict == "refuted"
        script = f"""foldproof() {{ printf '%s\\0' "$@"; }}; {result.replay}"""
        words = subprocess.run(["sh", "-c", script], capture_output=True, check=True).stdout
        outcome = cli(*words.decode().split("\0")[:-1], "--json", "--strict")
        assert outcome.status == 1, outcome.err
        (again,) = outcome.json["claims"]
        assert len(again["instances"]) == 1
        assert again["witness"]["point"] == result.witness["point"]
        first, second = (x["comparisons"][0]["lower"] for x in (result.witness, again["witness"]))
        assert first == pytest.approx(second, rel=1e-9)

    return check


@pytest.mark.parametrize(
    "values",
    [
        "1, Fraction(1, 3)", "1, -1e-200", "1, 10**400", "1, 0.1 + 0.2", "1, None", "1, '1'",
        "1, True", "'a', 'b, c'", "'a', ' a'", "'a', ''", "'@2', '@1'", "'x', \"it's $HOME\"",
        "(1, 2), (2, 1)", "lambda: 1, lambda: 2", "object(), object()", "np.ones(2), np.zeros(2)",
        "1, sympy.pi",
    ],
)  # fmt: skip
def test_awkward_parameters(write, replays, values):
    path = write(f"""
values = [{values}]
def slope(a):
    return 1 if a is values[0] else 3
fp.Claim("é;1", parameters={{a: values}}, build=lambda a: fp.relu([[slope(a)]]), target="0*x",
         domain=fp.Box((0, 1)), bounds={{"error": 2}})
other = fp.Claim("other", measures={{"it": 1}}, bounds={{"it": 1}})
""")
    replays(fp.check(path)["é;1"])


@pytest.mark.parametrize(
    ("d", "target", "domain"),
    [
        (1, "sin(3*x)", "Box(('-1/3', 0.1))"),
        (1, "x^2", "Box((-1e-9, 1e-9))"),
        (2, "x*y", "Box((-0.1, 0.7), (0.3, 0.9))"),
        (2, "norm", "Ball(0.1)"),
        (20, "norm", "Ball('1/3')"),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_generated_networks(write, replays, d, target, domain, seed):
    path = write(f"""
def build(a):
    normal = np.random.default_rng(a).normal
    return fp.compose(fp.affine(normal(size=(1, 3)), [1]), fp.relu(normal(size=(3, {d}))))
fp.Claim("c", parameters={{a: [{seed}]}}, build=build, target={target!r}, domain=fp.{domain},
         bounds={{"error": 0.01}})
""")
    (result,) = fp.check(path, time_limit=0.2)
    assert len(result.point) == d
    replays(result)


SLOPE = """fp.Claim("c", parameters={{a: fp.Reals(0, 3)}}, build=lambda a: fp.relu([[{}]]),
    target="0*x", domain=fp.Box((0, 1)), bounds={{"{}": {}}})\n"""


@pytest.mark.parametrize(("name", "bound"), [("error", "fp.at_least(1)"), ("neurons", "a")])
def test_a_refutation_that_no_input_shows(write, replays, name, bound):
    (result,) = fp.check(write(SLOPE.format("float(a)", name, bound)))
    assert result.point is None
    replays(result)


def test_a_strict_bound_that_is_just_reached(write, replays):
    claim = SLOPE.format("1", "error", "fp.below(Fraction(1, 3))").replace("0*x", "2*x/3")
    replays(fp.check(write(claim), grid={"a": 1})["c"])


def test_a_claim_checked_from_python_names_its_file(write, replays):
    claim = SLOPE.format("float(a)", "error", 2)
    replays(fp.check(runpy.run_path(write(f"it = {claim}"))["it"])["c"])
    guarded = runpy.run_path(write(f"if __name__ == '__main__':\n it = {claim}"), None, "__main__")
    (result,) = fp.check(guarded["it"])
    assert result.replay is None
    assert "call check(claim, grid=" in result.notes[0]


def test_a_builder_that_does_not_repeat_itself_is_named(write):
    path = write(
        "import itertools; calls = itertools.count(3)\n" + SLOPE.format("next(calls)", "error", 2)
    )
    assert "seed the builder" in fp.check(path)["c"].notes[0]


FACTORY = """
def make(id, it):
    return fp.Claim(id, measures={"it": it}, bounds={"it": 1})
"""


def test_a_claim_that_a_helper_makes_is_checked(write):
    write(FACTORY, "factory.py")
    path = write("from factory import make\ngood = make('good', 1)\nrest = {1: make('bad', 2)}")
    assert [result.verdict for result in fp.check(path)] == ["certified", "refuted"]


def test_each_file_gets_its_own_neighbour(write):
    paths = []
    for it in (1, 2):
        write(f"IT = {it}", f"{it}/amount.py")
        paths.append(write(f"from amount import IT\n{FACTORY}make('c{it}', IT)", f"{it}/claim.py"))
    path = list(sys.path)
    assert [result.verdict for result in fp.check(*paths)] == ["certified", "refuted"]
    assert sys.path == path and not {"amount", "foldproof_claim_file"} & sys.modules.keys()


def test_ids_clash_across_files_unless_the_claim_is_the_same(write):
    first = write(FACTORY + "claim = make('c', 1)", "first.py")
    assert len(fp.check(first, write("from first import claim", "again.py"), f"{first}:c")) == 1
    with pytest.raises(fp.InputError, match="two claims called c"):
        fp.check(first, write("from first import make\nmake('c', 2)", "second.py"))
