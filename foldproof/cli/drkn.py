"""`foldproof drkn`."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from itertools import chain
from os.path import realpath
from tempfile import TemporaryFile
from typing import IO, Any

import click

from foldproof.cli.common import Exit, OutputFile, OutputFolder, json_option, print_json, progress
from foldproof.files import replacing

_seed = click.option(
    "--seed", type=click.IntRange(0, 2**31), default=0, help="Fixes splits, search and training."
)
_jobs = click.option(
    "--jobs", "n_jobs", default=-1, show_default=True, help="Threads; -1 uses every core."
)
_epochs = click.option("--epochs", default=20, show_default=True, help="Passes over the rows.")
_trials = click.option(
    "--trials", default=20, show_default=True, help="SVMs that the search tries."
)


def _file_options(function: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option("--label", metavar="COL", help="The label's column: a name, or from 1."),
        click.option("--drop", metavar="COL", multiple=True, help="Omit a column; repeatable."),
        click.option("--separator", metavar="SEP", help="A character, tab or space. Else sniffed."),
        click.option("--header/--no-header", default=None, help="Else sniffed."),
        click.option("--skip-rows", default=0, help="Lines to skip at the top."),
        click.option("--skip-comments", is_flag=True, help="Skip '# ' lines that could be rows."),
        click.option("--keep-na", is_flag=True, help="NA is a class or group, not a missing one."),
        click.option("--decimal-comma/--decimal-point", default=None, help="Else sniffed."),
        click.option("--encoding", default="utf-8", show_default=True, help="Such as cp1252."),
    ]  # fmt: skip
    for option in reversed(options):
        function = option(function)
    return function


def _reading(options: dict[str, Any]) -> dict[str, Any]:
    """Take out the options of `_file_options`, as the library's keywords."""
    from foldproof.drkn import Format

    layout = Format(**{name: options.pop(name) for name in Format.__dataclass_fields__})
    return {"label": options.pop("label"), "drop": options.pop("drop"), "format": layout}


def _output(help: str, *, required: bool = True) -> Callable[..., Any]:
    return click.option("-o", "--output", type=OutputFile(), required=required, help=help)


def _spare_inputs(output: str | None, *inputs: str | None) -> None:
    if output and any(each and realpath(each) == realpath(output) for each in inputs):
        raise click.UsageError(f"{output} is also an input; give another -o.")


def _tell(note: str) -> None:
    click.echo(note, err=True)


@click.group("drkn")
def command() -> None:
    """Turn an SVM into a fold network, and train it."""


@command.command(short_help="Train a model on a CSV or LIBSVM file.")
@click.argument("data")
@_output("Where to save the model.")
@click.option("--test", metavar="DATA", help="A file to test on, read as DATA is.")
@click.option("--test-share", default=0.3, show_default=True, help="Rows held out without --test.")
@click.option("--regression", is_flag=True, help="The label is a number to predict, not a class.")
@click.option("--groups", metavar="COL", help="Rows with one value here are never split up.")
@_file_options
@click.option("--keep", metavar="COL", multiple=True, help="Keep a column that looks like an id.")
@click.option(
    "--recipe",
    type=click.Choice(["ours", "paper"]),
    default="ours",
    show_default=True,
    help="An exact start and Adam, or the paper's Wendland start, tanh and SGD.",
)
@click.option(
    "--kernel",
    type=click.Choice(["auto", "gaussian", "laplacian"]),
    default="auto",
    show_default=True,
    help="The SVM's kernel. auto chooses on the training rows.",
)
@click.option("--learn-scales/--no-learn-scales", default=True, help="A scale for each feature.")
@click.option("--class-weight", type=click.Choice(["balanced"]), help="Weigh all classes alike.")
@_epochs
@click.option("--epoch-rows", type=int, help="Rows in an epoch. Else all, or fewer on a large set.")
@_trials
@click.option("--batch-size", default=64, show_default=True, help="Rows in a step.")
@click.option("--learning-rate", default=1.0, show_default=True, help="A factor on every rate.")
@click.option("--folds", type=int, help="Folds in a block. Else chosen from the SVM.")
@click.option("--knots", type=int, help="Pieces of the profile. Else chosen from the SVM.")
@click.option("--max-centres", type=int, help="Keep at most this many support vectors.")
@click.option("--holdout", default=0.25, show_default=True, help="Share of rows to judge a trial.")
@click.option("--fallback", is_flag=True, help="Keep the SVM if a hold-out shows no gain.")
@_seed
@_jobs
@json_option
def train(data: str, output: str, test: str | None, as_json: bool, **options: Any) -> Exit | None:
    """Tune an SVM on a CSV or LIBSVM file, convert it, train it and save it.

    Ctrl-C during training saves the last good model.
    """
    _spare_inputs(output, data, test)
    if output.lower().endswith(".onnx"):
        raise click.UsageError("Save the model as .npz, then run 'foldproof drkn export'.")
    from foldproof.drkn import DRKNClassifier, DRKNRegressor, save, train_file

    job = _reading(options)
    job |= {name: options.pop(name) for name in ("keep", "groups", "test_share", "seed")}
    regression = options.pop("regression")
    if regression and (options.pop("recipe"), options.pop("class_weight")) != ("ours", None):
        raise click.UsageError("--recipe paper and --class-weight are not for --regression.")
    estimator = (DRKNRegressor if regression else DRKNClassifier)(**options)
    with progress("training") as update:
        result = train_file(data, estimator, test=test, **job, progress=update, on_note=_tell)
    save(result.model, output)
    if result.classifier.status_ != "trained" and as_json:
        _tell(result.outcome)
    if as_json:
        print_json(result.as_dict() | {"file": output})
    else:
        click.echo(f"{result}\nSaved to {output}.")
    return Exit.INTERRUPTED if result.classifier.status_ == "interrupted" else None


@command.command(short_help="Print a label for each row of a file.")
@click.argument("model")
@click.argument("data")
@_output("Write a CSV file, with probabilities.", required=False)
@_file_options
@_jobs
@json_option
def predict(
    model: str, data: str, output: str | None, n_jobs: int, as_json: bool, **options: Any
) -> None:
    """Print a label for each row of DATA, and the error if the file has labels."""
    from foldproof.drkn import load, predict_chunks

    _spare_inputs(output, model, data)
    loaded = load(model)
    parts = predict_chunks(loaded, data, **_reading(options), n_jobs=n_jobs)
    keys = ["predictions", "lines"] if as_json else ["predictions"]
    if as_json and loaded.classes is not None:
        keys.insert(1, "probabilities")
    # What is printed waits on disk, so that memory stays flat and a bad line leaves no half output.
    with ExitStack() as stack:
        table = stack.enter_context(replacing(output)) if output else None
        waiting = {key: stack.enter_context(TemporaryFile("w+", encoding="utf-8")) for key in keys}
        rows = 0
        for part in parts:
            if table:
                table.write(part.as_csv(header=not rows).encode())
            if as_json:
                columns = part.as_dict()
                for key, file in waiting.items():
                    file.write(", " * (rows > 0) + json.dumps(columns[key])[1:-1])
            elif not table:
                waiting["predictions"].writelines(f"{label}\n" for label in part.labels.tolist())
            rows += len(part.labels)
        for note in part.notes:
            _tell(note)
        if part.error is not None:
            _tell(f"Error against the file's labels: {part.error_text}")
        if as_json:
            head = {key: value for key, value in columns.items() if key not in keys}
            click.echo(json.dumps(head | {"rows": rows})[:-1], nl=False)
        for key, file in waiting.items():
            _replay(f', "{key}": [' * as_json, file, "]" * as_json)
    if as_json or output:
        click.echo("}" if as_json else f"Saved to {output}.")


def _replay(before: str, file: IO[str], after: str) -> None:
    file.seek(0)
    for text in chain([before], iter(lambda: file.read(2**20), ""), [after]):
        click.echo(text, nl=False)


@command.command(short_help="Write a model as ONNX, or its kernel as a network.")
@click.argument("model")
@_output("The file to write.")
@click.option("--kernel", is_flag=True, help="Only the kernel, as .npz or .onnx, for 'certify'.")
@json_option
def export(model: str, output: str, kernel: bool, as_json: bool) -> None:
    """Write a model as ONNX, or its kernel as an ordinary network."""
    from foldproof import drkn, network

    _spare_inputs(output, model)
    if kernel:
        network.save(drkn.load(model).kernel_network(), output)
    elif output.lower().endswith(".onnx"):
        drkn.export_onnx(drkn.load(model), output)
    else:
        raise click.UsageError("Give an -o that ends in .onnx, or --kernel.")
    if as_json:
        print_json({"file": output})
    else:
        click.echo(f"Saved to {output}.")


@command.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--data-dir", metavar="DIR", help="Where the files are. Else they are downloaded.")
@click.option(
    "-o",
    "--output",
    type=OutputFolder(),
    default="drkn-results",
    show_default=True,
    help="The folder.",
)
@click.option("--splits", default=5, show_default=True, help="Splits of each small set.")
@click.option(
    "--max-rows", default=3000, show_default=True, help="Rows of a large set for the SVMs."
)
@_epochs
@_trials
@_seed
@_jobs
@json_option
def reproduce(names: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Rebuild the paper's Table 1 and Figure 5. Run it again to resume.

    NAME is svmguide1, whitewine, redwine, breastcancer, sat, sensorless, segmentation or covtype;
    the default is all eight, which takes about an hour. The set digits needs no network.
    """
    from foldproof.drkn import reproduce

    with progress("reproducing") as update:
        result = reproduce(names, **options, progress=update)
    if as_json:
        print_json(result.as_dict())
    else:
        click.echo(f"{result}\n\nThe whole report is in {options['output']}.")
