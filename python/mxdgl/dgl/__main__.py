"""Runs a program whose `import dgl` gets mxdgl's version of DGL's interface."""

import argparse
import runpy
import sys
from pathlib import Path

from mxdgl.dgl import install


def main() -> None:
    parser = argparse.ArgumentParser("python -m mxdgl.dgl", description=__doc__)
    parser.add_argument("-m", action="store_true", help="the program is the name of a module")
    parser.add_argument("program", help="a Python file")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the program's own")
    # The parser sees no more than the program's name, since it would drop a `--` after that.
    count = 2 if sys.argv[1:2] == ["-m"] else 1
    options = parser.parse_args(sys.argv[1 : count + 1])
    if not (options.m or Path(options.program).exists()):
        parser.error(f"there is no file {options.program}")

    sys.argv = sys.argv[count:]
    install()
    if options.m:
        runpy.run_module(options.program, run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = str(Path(options.program).resolve().parent)  # As `python program` has it.
        runpy.run_path(options.program, run_name="__main__")


if __name__ == "__main__":
    main()
