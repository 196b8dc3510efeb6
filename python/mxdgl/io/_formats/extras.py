"""Imports the libraries that only some formats need."""

import importlib
from typing import Any

from mxdgl._storage import FilePath

_EXTRAS = {"networkx": "networkx", "pyarrow": "parquet", "rdflib": "rdf"}


def require(module: str, path: FilePath) -> Any:
    """The module, or an ImportError that names the extra which `path` needs."""
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"reading {path} needs {package} ({error}). "
            f'In a clone of mxdgl, run: pip install ".[{_EXTRAS[package]}]"'
        ) from error
