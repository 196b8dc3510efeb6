"""Programs written against a release keep working. Add to the records; never change one."""

import ast
import itertools
from pathlib import Path

import mxnet as mx
import pytest
from mxdgl._mxnet import symbols

from support.interface import current_interface

STORED = Path(__file__).parent / "stored"


def each_release(name):
    paths = sorted(STORED.glob(f"*/{name}"))
    return pytest.mark.parametrize("record", paths, ids=lambda path: path.parent.name)


def parse(signature):
    """The positional names, each name's default or None, and whether * and ** take the rest."""
    given = ast.parse(f"def f{signature}: pass").body[0].args
    positional = [x.arg for x in given.posonlyargs + given.args]
    defaults = dict(itertools.zip_longest(positional[::-1], given.defaults[::-1]))
    defaults |= zip((x.arg for x in given.kwonlyargs), given.kw_defaults, strict=True)
    texts = {name: value and ast.unparse(value) for name, value in defaults.items()}
    return positional, texts, bool(given.vararg), bool(given.kwarg)


def takes_every_call_of(new, old):
    old_names, old_defaults, old_star, old_stars = parse(old)
    names, defaults, star, stars = parse(new)
    return (
        (names == old_names and star if old_star else names[: len(old_names)] == old_names)
        and stars >= old_stars
        and all(x in defaults and y in (None, defaults[x]) for x, y in old_defaults.items())
        and all(defaults[name] for name in defaults.keys() - old_defaults.keys())
    )


@pytest.mark.parametrize(
    ("new", "is_compatible"),
    [
        ("(a, b=1, *, c=2, **rest)", True),
        ("(a=0, b=1, d=3, c=2, *, e=4, **rest)", True),
        ("(a, d=3, b=1, *, c=2, **rest)", False),
        ("(a, *, b=1, c=2, **rest)", False),
        ("(a, b=0, *, c=2, **rest)", False),
        ("(a, b=1, *, c=2, d, **rest)", False),
        ("(a, b=1, **rest)", False),
        ("(a, b=1, *, c=2)", False),
    ],
)
def test_the_comparison_notices_a_break(new, is_compatible):
    assert takes_every_call_of(new, "(a, b=1, *, c=2, **rest)") == is_compatible


@each_release("interface.txt")
def test_names_signatures_and_flags(record):
    current, broken = current_interface(), []
    for line in record.read_text().splitlines():
        name = line.partition("(")[0]
        old = line.removeprefix(name)
        if name not in current or (old and not takes_every_call_of(current[name] or "()", old)):
            broken.append(line)
    assert not broken


@each_release("operators.txt")
def test_operator_names_inputs_and_attributes(record):
    for line in record.read_text().splitlines()[1:]:
        name, num_inputs, *attributes = line.split()
        inputs = [mx.sym.var(f"x{i}") for i in range(int(num_inputs))]
        choices = dict(attribute.split("=") for attribute in attributes)
        for values in itertools.product(*(text.split("|") for text in choices.values())):
            symbol = symbols.create(name, inputs, dict(zip(choices, values, strict=True)), None)
            assert symbol.list_arguments() == [x.name for x in inputs], line
