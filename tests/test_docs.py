"""The manual's examples run and print what it shows, and its links lead somewhere."""

import doctest
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

import foldproof

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("reports/**/*.md")])


def blocks(page):
    return re.findall(
        r"^```(python|pycon|console)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M
    )


def name(page):
    return str(page.relative_to(ROOT))


def run_python(block, names):
    if ">>>" not in block:
        exec(block, names)
        return
    examples = doctest.DocTestParser().get_doctest(block, {}, "page", None, 0)
    examples.globs = names
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(examples, clear_globs=False).failed


def run_session(block, cli):
    """A command must exit with 0, unless its line ends in a comment such as `# exit 1`."""
    for command, shown in re.findall(r"^\$ foldproof (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        outcome = cli(*shlex.split(command, comments=True))
        stated = re.search(r"# exit (\d+)$", command)
        assert outcome.status == (int(stated[1]) if stated else 0), (command, outcome.err)
        printed = re.sub(" +\n", "\n", outcome.err if outcome.status == 2 else outcome.out)
        for stretch in re.split(r" *\.\.\.\n?", shown):
            assert stretch in printed, command
            printed = printed[printed.index(stretch) + len(stretch) :]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name)
def test_examples_run_and_print_what_is_shown(page, cli, tmp_path, monkeypatch):
    """A block of Python that starts with `# NAME.py` is saved under that name too."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    for language, block in blocks(page):
        if saved := re.match(r"# (\w+\.py)\n", block):
            Path(saved[1]).write_text(block, "utf-8")
        run_session(block, cli) if language == "console" else run_python(block, names)


def test_the_headline_figures_are_those_of_the_report():
    report = (ROOT / "reports/README.md").read_text("utf-8")
    headline = re.search(
        r"needs (\S+) neurons\. That is (\S+) fewer.*? and (\S+) fewer",
        README.read_text("utf-8"),
        re.S,
    )
    assert all(figure in report for figure in headline.groups())


def test_the_figures_of_the_drkn_are_those_of_its_report():
    report = (ROOT / "reports/drkn/README.md").read_text("utf-8")
    readme = " ".join(README.read_text("utf-8").split())
    words = ["none", "one", "two", "three", "four", "five", "six", "seven", "eight"]
    ahead, level = (words[report.count(f"| {grade} |")] for grade in ("ahead", "level"))
    assert f"ahead on {ahead} of the paper's eight sets and level on the other {level}" in readme
    whole = report.split("## The large sets, whole")[1].split("##")[0]
    sensorless, covtype = map(float, re.findall(r"^\| \w+ \| [\d,]+ \| (\S+)", whole, re.M))
    assert f"{sensorless:.2f}% of the sensorless data and {covtype:.1f}% of" in readme


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links(page):
    text = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings], anchor


CALL_THE_SEARCH = (
    "claims.judging",
    "claims.proving.attempt",
    "claims.stating.source",
    "claims.family.members",
)
GIVE_ONLY_WORDS = ("arguments", "certificates.measures", "display", "errors", "files", "verdict")


def test_the_trusted_code_imports_nothing_that_the_manual_leaves_out():
    section = (ROOT / "docs/proofs.md").read_text("utf-8").split("## What is trusted")[1]
    paths = re.findall(r"`([\w/]+/(?:\w+\.py)?)`", re.search(r"(^\|.*\n)+", section, re.M)[0])
    assert all((ROOT / "foldproof" / path).exists() for path in paths)
    listed = [path.removesuffix(".py").strip("/").replace("/", ".") for path in paths]
    graph = grimp.build_graph("foldproof", cache_dir=None)

    def under(names):
        prefixes = tuple(f"foldproof.{name}." for name in names)
        return {module for module in graph.modules if f"{module}.".startswith(prefixes)}

    assert under([*CALL_THE_SEARCH, "claims.proving.goals", "proofs.trusted"]) <= under(listed)
    allowed = under([*listed, *GIVE_ONLY_WORDS]) | {"foldproof"}  # for its version
    for module in under(listed) - under(CALL_THE_SEARCH):
        assert graph.find_modules_directly_imported_by(module) <= allowed, module


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts/reference_page.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run scripts/reference_page.py"


def test_top_level_names_are_unique_and_load():
    assert len(set(foldproof.__all__)) == len(foldproof.__all__)
    assert all(hasattr(foldproof, name) for name in foldproof.__all__)
    assert f"version: {foldproof.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_help_loads_no_heavy_library():
    program = (
        "import sys; from foldproof.cli import COMMANDS, run\n"
        "for words in [[], *([name] for name in COMMANDS)]: run([*words, '--help'])\n"
        "heavy = {'numpy', 'scipy', 'sympy', 'flint', 'matplotlib', 'sklearn', 'rich'}\n"
        "sys.exit(', '.join(heavy & set(sys.modules)) or 0)"
    )
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (finished.returncode, finished.stderr) == (0, "")
