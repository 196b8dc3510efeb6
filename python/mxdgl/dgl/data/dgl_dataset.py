"""The steps by which a data set comes to be in memory."""

import os
from collections.abc import Callable
from typing import Any

from mxdgl.dgl.data.utils import get_download_dir, makedirs

Transform = Callable[[Any], Any] | None


class DGLDataset:
    """A subclass defines `process`, `__getitem__` and `__len__`.

    If `has_cache` says so, `load` is called. Otherwise `download` is, unless `raw_path` exists,
    and then `process` and `save`.
    """

    def __init__(
        self,
        name: str,
        url: str | None = None,
        raw_dir: str | None = None,
        save_dir: str | None = None,
        hash_key: Any = (),
        force_reload: bool = False,
        verbose: bool = False,
        transform: Transform = None,
    ) -> None:
        self._name, self._url, self._verbose, self._transform = name, url, verbose, transform
        self._raw_dir = get_download_dir() if raw_dir is None else os.fspath(raw_dir)
        self._save_dir = self._raw_dir if save_dir is None else os.fspath(save_dir)
        if not force_reload and self.has_cache():
            self.load()
            return
        if type(self).download is not DGLDataset.download and not os.path.exists(self.raw_path):
            makedirs(self.raw_dir)
            self.download()
        self.process()
        self.save()

    name = property(lambda self: self._name)
    url = property(lambda self: self._url)
    verbose = property(lambda self: self._verbose)
    raw_dir = property(lambda self: self._raw_dir)
    save_dir = property(lambda self: self._save_dir)
    raw_path = property(lambda self: os.path.join(self.raw_dir, self.name))
    save_path = property(lambda self: os.path.join(self.save_dir, self.name))

    def has_cache(self) -> bool:
        return False

    def download(self) -> None:
        """Puts the raw files under `raw_path`."""

    def process(self) -> None:
        """Reads the raw files."""

    def save(self) -> None:
        """Writes what `load` reads."""

    def load(self) -> None:
        """Reads what `save` wrote."""

    def _transformed(self, graph: Any) -> Any:
        return graph if self._transform is None else self._transform(graph)
