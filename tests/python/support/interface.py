"""What programs can rely on: public names, their signatures, and the examples' flags.

At a release, record them with `python -m support.interface > stored/VERSION/interface.txt`.
"""

import argparse
import contextlib
import dis
import importlib
import inspect
import itertools
import runpy
import sys
from unittest import mock

from support.checks import ROOT

MODULES = ("", ".distributed", ".io", ".kge", ".nn", ".ops", ".optim", ".runtime", ".sampling")
SPECIAL_METHODS = {f"__{x}__" for x in ("init", "call", "len", "iter", "getitem", "setitem")}


def is_ours(value):
    return str(getattr(value, "__module__", "")).startswith("mxdgl")


def public_names(module):
    if hasattr(module, "__all__"):
        return sorted(module.__all__)
    return sorted(
        name
        for name, value in vars(module).items()
        if name[0] != "_" and inspect.isfunction(value) and is_ours(value) and name != "publish"
    )


def public_members(cls):
    """The methods and attributes that our classes define, and those that their methods set."""
    names = set()
    for base in filter(is_ours, cls.__mro__):
        names |= {*inspect.get_annotations(base), *vars(base)}
        for method in filter(inspect.isfunction, vars(base).values()):
            names |= attributes_set_by(method)
    return sorted(name for name in names if name[0] != "_" or name in SPECIAL_METHODS)


def attributes_set_by(method):
    pairs = itertools.pairwise(dis.get_instructions(method))
    return {b.argval for a, b in pairs if (a.argval, b.opname) == ("self", "STORE_ATTR")}


def parameters(value):
    """A function's parameters as Python writes them, without annotations. Otherwise None."""
    if not inspect.isroutine(value) or not is_ours(value):
        return None
    bare = [
        x.replace(annotation=x.empty, default=getattr(x.default, "__name__", x.default))
        if x.default is not x.empty
        else x.replace(annotation=x.empty)
        for x in inspect.signature(value).parameters.values()
    ]
    return str(inspect.Signature(bare))


def python_interface():
    found = {}
    for suffix in MODULES:
        module = importlib.import_module(f"mxdgl{suffix}")
        for name in public_names(module):
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            found[path] = parameters(value)
            for member in public_members(value) if inspect.isclass(value) else ():
                found[f"{path}.{member}"] = parameters(getattr(value, member, None))
    return found


def flags_of(example):
    """Runs an example up to the point where it reads its command line."""
    flags = []

    def stop(parser):
        flags.extend(flag for flag in parser._option_string_actions if flag.startswith("--"))
        raise SystemExit

    with (
        mock.patch.object(argparse.ArgumentParser, "parse_args", stop),
        mock.patch.object(sys, "path", [str(example.parent), *sys.path]),
        contextlib.suppress(SystemExit),
    ):
        runpy.run_path(str(example), run_name="__main__")
    return flags


def example_flags():
    examples = sorted((ROOT / "examples").glob("*.py"))
    return {f"examples/{path.name} {flag}": None for path in examples for flag in flags_of(path)}


def current_interface():
    return python_interface() | example_flags()


if __name__ == "__main__":
    for name, signature in current_interface().items():
        print(name + (signature or ""))
