from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

FOLDER = Path(__file__).parents[2] / "notebooks"


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def run(notebook, folder):
    client = nbclient.NotebookClient(notebook, resources={"metadata": {"path": folder}})
    client.execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    return outputs


@pytest.mark.parametrize("name", ["lesson", "solutions"])
def test_notebooks_are_valid_and_hold_no_outputs(name):
    notebook = read(name)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.slow
def test_the_lesson_runs_unsolved_and_displays_well(tmp_path):
    lesson = read("lesson")
    outputs = run(lesson, tmp_path)
    printed = "".join(output.get("text", "") for output in outputs)
    assert "4 1/1024\nproved\n" in printed and "By induction on i" in printed
    results = [output.data for output in outputs if "data" in output]
    assert not any(cell.outputs for cell in tagged(lesson, "check"))
    assert all(len(data) > 1 for data in results)  # more than plain text
    assert sum("image/png" in data for data in results) == 4
    assert any(r"\text{neurons}" in data.get("text/latex", "") for data in results)
    html = "".join(data.get("text/html", "") for data in results)
    for part in ("<summary>Network", "worst error", "<td", "certified", "proved", "refuted"):
        assert part in html


@pytest.mark.slow
def test_the_solutions_pass_the_lessons_own_checks(tmp_path):
    lesson, solutions = read("lesson"), read("solutions")
    checks = tagged(solutions, "check")
    assert [cell.source for cell in checks] == [cell.source for cell in tagged(lesson, "check")]
    assert len(checks) == len(tagged(lesson, "exercise")) == 8
    run(solutions, tmp_path)
    assert all(cell.outputs[0].text.startswith("Correct.") for cell in checks)
    assert f"{-515 / 1024:.6f}" in checks[6].outputs[0].text
