"""Users' files. `--help` imports this module, so it loads none of the heavier ones beside it."""

from foldproof.files.paths import (
    AnyPath,
    check_folder,
    check_output,
    make_folder,
    reading,
    replacing,
    write_text,
)

__all__ = [
    "AnyPath",
    "check_folder",
    "check_output",
    "make_folder",
    "reading",
    "replacing",
    "write_text",
]
