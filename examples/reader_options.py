"""The flag `--read`, by which the examples pass on the options that a reader's errors name."""

import argparse
import re
from typing import Any

READ_ERRORS = (ImportError, LookupError, OSError, TypeError, ValueError)
"""What a reader raises for a missing extra, a bad file or a bad option."""


def add_read_flag(parser: argparse.ArgumentParser, reader: str) -> None:
    """The flag's value is a list of pairs, for `dict`."""
    parser.add_argument(
        "--read",
        nargs="+",
        action="extend",
        type=_parse_option,
        default=[],
        metavar="OPTION=VALUE",
        help=f"for {reader}, such as header=False or delimiter=::",
    )


def explain(error: Exception) -> str:
    """One line to exit with."""
    names_option = isinstance(error, ValueError) and re.search(r"\b[Gg]ive .*\w=", str(error))
    return f"error: {error}" + (" (Options go after --read.)" if names_option else "")


def _parse_option(text: str) -> tuple[str, Any]:
    name, has_value, value = text.partition("=")
    if not has_value:
        raise argparse.ArgumentTypeError(f"an option is written as OPTION=VALUE, got {text!r}")
    constants = {"True": True, "False": False, r"\t": "\t"}
    return name, constants.get(value, int(value) if value.isdecimal() else value)
