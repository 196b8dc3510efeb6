"""Fetches Planetoid data sets from their authors' repository."""

import hashlib
import http.client
import os
import urllib.request
from pathlib import Path

from mxdgl._storage import FilePath, replacing

_HOME = (
    "https://raw.githubusercontent.com/kimiyoung/planetoid/"
    "af6abf468a772cc055bec88c52e4d6f51b7c37e3/data"
)
_PARTS = ("x", "y", "tx", "ty", "allx", "ally", "graph", "test.index")
# The hash of the files of _PARTS, concatenated in that order.
_SHA256 = {
    "cora": "9a7cedf014ade76f40d132ede02aeb73b27837cc1e91ef84c1d87b648ee56941",
    "citeseer": "1d10c488fdbfc3275d0dab8d16ba27001c256a1b067361499a7d7f97aea8bb72",
}
_TIMEOUT_SECONDS = 30


def download_planetoid(
    name: str, folder: FilePath | None = None, *, url: str | None = None
) -> Path:
    """Makes sure that `folder` holds 'cora' or 'citeseer', and returns it for `read_planetoid`.

    `folder` defaults to mxdgl/planetoid in the user's cache. `url` names a mirror, as does the
    variable MXDGL_PLANETOID_URL. Nothing is written unless the checksum is right.
    """
    if name not in _SHA256:
        raise ValueError(f"download_planetoid: name must be {' or '.join(_SHA256)}, got {name!r}")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "mxdgl" / "planetoid" if folder is None else Path(folder)
    paths = [folder / f"ind.{name}.{part}" for part in _PARTS]
    if all(map(Path.is_file, paths)) and _is_intact(name, [path.read_bytes() for path in paths]):
        return folder

    url = (url or os.environ.get("MXDGL_PLANETOID_URL") or _HOME).rstrip("/")
    try:
        contents = [_fetch(f"{url}/{path.name}") for path in paths]
    except (OSError, http.client.HTTPException) as error:
        raise ConnectionError(
            f"cannot download {name} from {url} ({error}). If this machine is offline, copy the "
            f"files ind.{name}.* from there into {folder}."
        ) from error
    if not _is_intact(name, contents):
        raise OSError(f"the copy of {name} at {url} has the wrong checksum, and was not kept")

    folder.mkdir(parents=True, exist_ok=True)
    for path, content in zip(paths, contents, strict=True):
        with replacing(path) as file:
            file.write(content)
    return folder


def _fetch(url: str) -> bytes:
    with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
        return response.read()


def _is_intact(name: str, contents: list[bytes]) -> bool:
    return hashlib.sha256(b"".join(contents)).hexdigest() == _SHA256[name]
