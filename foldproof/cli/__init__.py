"""The command line: parse options, call the library, print.

Each command lives in the module of its name and imports the library only when it runs, so that
`foldproof --help` stays quick.
"""

import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from foldproof import __version__
from foldproof.cli.common import Exit
from foldproof.errors import InputError, MissingExtraError

COMMANDS = (
    "check", "build", "count", "certify", "verify", "table", "report", "vnnlib", "mercer",
    "drkn", "teach",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="foldproof")
def _foldproof() -> None:
    """Settle whether a bound on a ReLU approximation network is true, and how loose it is.

    Exit status: 0 done; 1 a requested limit is refuted; 2 bad input; 3 a requested limit is
    undecided.
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command line and return its exit status."""
    try:
        return int(_foldproof.main(arguments, "foldproof", standalone_mode=False) or Exit.DONE)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return Exit.DONE
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "foldproof"
        return _refuse(f"{error.format_message()} See '{path} --help'.")
    except (InputError, MissingExtraError, OSError) as error:
        return _refuse(str(error))
    except MemoryError:
        return _refuse("the machine ran out of memory; use a smaller input")
    except click.Abort:
        click.echo("interrupted", err=True)
        return Exit.INTERRUPTED


def _refuse(message: str) -> int:
    click.echo(f"error: {' '.join(message.split())}", err=True)
    return Exit.BAD_INPUT


def main() -> None:
    """The `foldproof` command. Nothing but a verdict may exit with 1, which means "refuted"."""
    for stream in (sys.stdout, sys.stderr):
        # Windows gives a pipe its code page, which has no δ or ‖.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # SymPy and SciPy make many lasting objects, which the collector would walk again and again.
    gc.set_threshold(1_000_000, 20)
    try:
        status = run()
    except SystemExit as error:
        # Commands return their status. Only Click and Rich exit with 1, on a closed pipe.
        if error.code != 1:
            raise
        status = Exit.CLOSED_PIPE
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        status = Exit.FAULT
    gc.freeze()  # nor need it walk them on the way out
    sys.exit(status)
