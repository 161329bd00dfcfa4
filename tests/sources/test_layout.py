"""Sources use the public API alone, and the engine knows none of them."""

import ast
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

import foldproof as fp
from foldproof import sources
from foldproof.claims.asking import catalogue

PACKAGE = Path(fp.__file__).parent


def private_uses(code):
    """What the code takes from foldproof, by import or by attribute, that is in no `__all__`."""
    tree, modules, used = ast.parse(code), {}, []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            ours = [x for x in node.names if x.name.split(".")[0] == "foldproof"]
            modules |= {x.asname or x.name: import_module(x.name) for x in ours}
        elif isinstance(node, ast.ImportFrom) and node.level > 1:
            yield "a relative import"
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("foldproof"):
            for alias in node.names * (not node.module.startswith("foldproof.sources")):
                module = __import__(node.module, fromlist=[alias.name])
                if isinstance(found := getattr(module, alias.name), ModuleType):
                    modules[alias.asname or alias.name] = found
                else:
                    used.append((module, alias.name))
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and (name := ast.unparse(node.value)) in modules:
            used.append((modules[name], node.attr))
    yield from (name for module, name in used if name not in getattr(module, "__all__", ()))


@pytest.mark.parametrize("path", sorted(PACKAGE.glob("sources/**/*.py")), ids=lambda p: p.name)
def test_a_source_uses_only_public_names(path):
    assert list(private_uses(path.read_text("utf-8"))) == []


@pytest.mark.parametrize(
    "code",
    [
        "from foldproof.claims.instances.exploration import Exploration",
        "from foldproof.claims.instances import exploration\nexploration.Exploration",
        "import foldproof.claims.instances.exploration as s\ns.Exploration",
    ],
)
def test_a_private_name_is_noticed(code):
    assert list(private_uses(code)) == ["Exploration"]


def test_the_engine_names_no_paper():
    for path in PACKAGE.glob("claims/**/*.py"):
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        imports = [ast.unparse(x) for x in nodes if isinstance(x, ast.Import | ast.ImportFrom)]
        assert not [line for line in imports if "foldproof.sources" in line]


NEW = """\
from foldproof import Citation, Claim, Source

claim = Claim({id!r}, measures={{"sum": 2}}, bounds={{"sum": 3}})
SOURCE = Source("doe", Citation(["Doe, Jane"], "Sums & folds", 2020), [claim])
"""


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Make a new module the only one among the sources, beside the lecture."""

    def module(id):
        (tmp_path / "doe.py").write_text(NEW.format(id=id))
        (tmp_path / "lecture.py").write_text(
            (PACKAGE / "sources/lecture.py").read_text("utf-8"), "utf-8"
        )
        import_module("foldproof.sources.lecture")
        monkeypatch.setattr(sources, "__path__", [str(tmp_path)])
        catalogue._discovered.cache_clear()

    yield module
    sys.modules.pop("foldproof.sources.doe", None)
    catalogue._discovered.cache_clear()


def test_a_new_paper_is_one_module(add, cli):
    add("doe-sum")
    assert "Doe, Sums & folds\n  certified                doe-sum" in cli("check", "doe").out
    assert fp.check("doe-sum").verdict == "certified"
    plain, everything = (
        {c["id"] for c in cli("check", *x, "--json").json["claims"]} for x in ([], ["--all"])
    )
    assert everything - plain == {"doe-sum"}


def test_an_id_that_another_source_has_is_refused(add):
    add("lecture-xor")
    with pytest.raises(fp.InputError, match="two claims called lecture-xor"):
        fp.check("doe")


def test_a_citation_as_bibtex():
    citation = fp.Citation(["Doe, Jane", "Roe, Ann"], "Sums & folds", 2020)
    assert citation.bibtex() == (
        "@misc{doe2020,\n  author = {Doe, Jane and Roe, Ann},\n"
        "  title = {{Sums \\& folds}},\n  year = {2020},\n}"
    )
