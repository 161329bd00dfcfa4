"""Print the tables of docs/paper.md. Run `python scripts/benchmark_lean.py`."""

from foldproof.constructions import plan
from foldproof.display import Table


def main():
    rows = []
    for goal in (*({"minimise": x} for x in ("neurons", "weights", "depth")), {"max_depth": 12}):
        size = plan("norm", d=64, error="1e-3", design="lean", **goal).size
        ((name, value),) = goal.items()
        rows.append([f"{name}={value!r}", size.layers, size.neurons, size.weights])
    print(Table(rows, columns=["goal", "layers", "neurons", "weights"]).render("md"))

    designs = [(kind, design) for kind in ("radial", "shallow") for design in ("tight", "lean")]
    rows = []
    for d, error in ((4, "1e-3"), (64, "1e-2"), (64, "1e-3"), (64, "1e-5"), (1024, "1e-3")):
        plans = [plan(k, d=d, error=error, profile="wendland", design=x) for k, x in designs]
        rows.append([d, error, *(chosen.size.neurons for chosen in plans)])
    print(Table(rows, columns=["d", "error", *map(", ".join, designs)]).render("md"))


if __name__ == "__main__":
    main()
