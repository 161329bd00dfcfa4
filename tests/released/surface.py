"""Describe all that programs can rely on. To record a release, run this file with it installed:

python tests/released/surface.py > tests/released/COMMIT.json
"""

import contextlib
import dataclasses
import inspect
import io
import json
import re
import shlex
import tempfile
from importlib import import_module
from pathlib import Path

import click

import foldproof
from foldproof.cli import COMMANDS, run

PACKAGES = [
    "", ".network", ".network.calculus", ".targets", ".certificates", ".constructions", ".claims",
    ".kernels", ".drkn", ".report", ".teach",
]  # fmt: skip

SESSIONS = {
    "networks": [
        "build norm --d 2 --folds 3 -o net.npz",
        "build radial --d 2 --delta 0.2 --profile tent -o radial.npz",
        "count norm --d 4 --error 0.1",
        "certify net.npz --target norm --max-error 0.5",
        "certify net.npz --target norm --max-error 0.01 --at 0.5,0.5",
        "table --kind norm --d 2 --error 0.1",
        "vnnlib -o benchmark --d 2 --folds 3",
    ],
    "claims": ["check lemma-2", "check lemma-3-floor", "check eq-3-intercept lemma-4-d1"],
    "kernels": [
        "mercer check gaussian --d 2",
        "mercer check tanh(x*y+1) --d 1",
        "mercer expand min(x,y) --interval 0,1 --terms 2",
        "mercer features --d 1 --power 2",
        "mercer xor --trials 2",
    ],
    "drkn": [
        "drkn train data.csv -o model.npz --epochs 1 --trials 1 --jobs 1",
        "drkn predict model.npz data.csv --jobs 1",
        "drkn export model.npz --kernel -o kernel.npz",
    ],
}
"""Commands whose JSON keys are held."""


def parameters(function):
    """The name, kind and default of each parameter. A default that is no literal is "..."."""

    def default(value):
        literal = value is None or type(value) in (bool, int, float, str)
        return "required" if value is inspect.Parameter.empty else repr(value) if literal else "..."

    found = inspect.signature(function).parameters.values()
    return [f"{p.name} {p.kind.name} {default(p.default)}" for p in found]


def is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith("foldproof")


def members(kind):
    """The public fields, properties and methods that the class gets from our own code."""
    names = {name for base in kind.__mro__ if is_ours(base) for name in vars(base)}
    names |= {name for base in kind.__mro__ for name in vars(base).get("__annotations__", {})}
    found = {}
    for name in sorted(name for name in names if not name.startswith("_")):
        member = getattr(kind, name, None)
        found[name] = parameters(member) if inspect.isroutine(member) and callable(member) else None
    if dataclasses.is_dataclass(kind) or is_ours(kind.__init__):
        found["()"] = parameters(kind)
    return found


def describe(thing):
    if inspect.isclass(thing) and is_ours(thing):
        return members(thing)
    return {"()": parameters(thing)} if inspect.isroutine(thing) else {}


def handed_out(thing):
    """Our classes that a function returns, or that the public members of a class hold or return."""
    if inspect.isclass(thing):
        for base in filter(is_ours, thing.__mro__):
            for name, hint in vars(base).get("__annotations__", {}).items():
                yield from [] if name.startswith("_") else named(hint, base)
            for name in vars(base):
                member = getattr(base, name) if not name.startswith("_") else None
                yield from handed_out(getattr(member, "fget", getattr(member, "func", member)))
    elif inspect.isroutine(thing) and is_ours(thing):
        yield from named(thing.__annotations__.get("return"), thing)


def named(hint, owner):
    home = import_module(owner.__module__)
    things = [getattr(home, word, None) for word in re.findall(r"\w+", str(hint))]
    return [thing for thing in things if inspect.isclass(thing) and is_ours(thing)]


def names():
    """Each public name, also under the module that defines it, and each class that it hands out."""
    found, reached = {}, []
    for package in PACKAGES:
        module = import_module(f"foldproof{package}")
        for name in module.__all__:
            thing = getattr(module, name)
            found[f"{module.__name__}:{name}"] = describe(thing) if package else {}
            if is_ours(thing) and getattr(thing, "__name__", None) == name:
                found.setdefault(f"{thing.__module__}:{name}", {})
                reached.append(thing)
    for thing in reached:  # the list grows until nothing new is handed out
        for kind in handed_out(thing):
            if kind not in reached:
                reached.append(kind)
                found[f"{kind.__module__}:{kind.__name__}"] = members(kind)
    return found


def flags(command=None, path="foldproof"):
    if command is None:
        children = {name: import_module(f"foldproof.cli.{name}").command for name in COMMANDS}
    elif isinstance(command, click.Group):
        children = command.commands
    else:
        options = [p for p in command.params if isinstance(p, click.Option)]
        return [f"{path} {flag}" for p in options for flag in (*p.opts, *p.secondary_opts)]
    return [flag for name, child in children.items() for flag in flags(child, f"{path} {name}")]


def keys(document, path=""):
    if isinstance(document, list):
        return {key for item in document for key in keys(item, f"{path}[]")}
    items = document.items() if isinstance(document, dict) else ()
    return {key for name, x in items for key in {f"{path}.{name}", *keys(x, f"{path}.{name}")}}


def printed(line):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert run([*shlex.split(line), "--json"]) in (0, 1), line
    return json.loads(out.getvalue())


def session(name):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        rows = [f"{i % 7 + 4 * (i % 2)},{i % 5},{'ab'[i % 2]}" for i in range(60)]
        Path("data.csv").write_text("\n".join(["u,v,label", *rows]))
        return {line: sorted(keys(printed(line))) for line in SESSIONS[name]}


if __name__ == "__main__":
    ids = [result.id for result in foldproof.check()]
    record = {"names": names(), "flags": flags(), "claims": ids}
    print(json.dumps(record | {"json": {name: session(name) for name in SESSIONS}}, indent=1))
