"""Hooks of MkDocs. They make the site's home from the README, and its reference from docstrings."""

import importlib
import inspect
import logging
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parent.parent
# In strict mode, MkDocs fails on a warning under its own name.
log = logging.getLogger("mkdocs.hooks")
MODULE_CELL = re.compile(r"^\| `([\w.]+)` \|", re.MULTILINE)
MODULES = MODULE_CELL.findall((ROOT / "docs/reference.md").read_text())


def public_objects(module: ModuleType) -> dict[str, Any]:
    """The functions and classes of a module. Those of `mxdgl.dgl` that DGL has are left out."""
    names = getattr(module, "__all__", dir(module))
    if module.__name__ == "mxdgl.dgl":
        names = ["install", "to_native", "from_native"]
    found = {name: getattr(module, name) for name in sorted(names) if not name.startswith("_")}
    return {
        name: value
        for name, value in found.items()
        if callable(value) and value.__module__.startswith("mxdgl") and name != "publish"
    }


def undocumented(name: str, value: Any) -> Iterator[str]:
    """`name` and its public methods and properties, where they have no docstring."""
    if not value.__doc__:
        yield name
    for member, definition in vars(value).items() if inspect.isclass(value) else ():
        is_code = inspect.isroutine(definition) or isinstance(definition, property)
        is_ours = not getattr(definition, "__module__", "").startswith("mxnet")
        # Calling a layer runs `hybrid_forward`, so the class's docstring describes it.
        is_public = not member.startswith("_") and member not in ("forward", "hybrid_forward")
        if is_code and is_ours and is_public and not inspect.getdoc(getattr(value, member)):
            yield f"{name}.{member}"


def reference_page(name: str) -> str:
    module = importlib.import_module(name)
    page = f"# {name}\n\n{inspect.getdoc(module)}\n"
    for member, value in public_objects(module).items():
        for missing in undocumented(f"{name}.{member}", value):
            log.warning("%s has no docstring", missing)
        page += f"\n::: {name}.{member}\n"
    return page


def home_page() -> str:
    readme = (ROOT / "README.md").read_text()
    return readme.replace("](docs/", "](").replace("](LICENSE)", "](LICENSE.txt)")


def on_config(config: MkDocsConfig) -> None:
    warnings.filterwarnings("ignore", category=DeprecationWarning, module="mxnet")
    config["nav"].append({"Reference": ["reference.md", *(f"api/{x}.md" for x in MODULES)]})


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = {f"api/{name}.md": reference_page(name) for name in MODULES}
    pages |= {"index.md": home_page(), "LICENSE.txt": (ROOT / "LICENSE").read_text()}
    for path, text in pages.items():
        files.append(File.generated(config, path, content=text))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    """Links each module in the list of names to its generated page."""
    if page.file.src_uri != "reference.md":
        return markdown
    return MODULE_CELL.sub(r"| [`\1`](api/\1.md) |", markdown)
