import collections
import functools
import hashlib
import http.server
import os
import pickle
import threading

import numpy as np
import pytest
import scipy.sparse
from mxdgl.io import download_planetoid, planetoid_download, read_planetoid

from support.checks import data_folder


def write_tiny(folder, name="tiny"):
    """Six nodes, of which 4 is in the test range but described nowhere."""
    features, labels = (
        np.arange(1, 13, dtype="float32").reshape(6, 2),
        np.eye(3)[[0, 1, 2, 0, 0, 1]],
    )
    links = collections.defaultdict(list, {0: [1, 1], 1: [1], 2: [5], 3: [], 4: [], 5: [2]})
    contents = {"graph": links}
    for prefix, rows in (("", [0]), ("all", [0, 1, 2]), ("t", [5, 3])):
        contents[f"{prefix}x"] = scipy.sparse.csr_matrix(features[rows])
        contents[f"{prefix}y"] = labels[rows]
    for part, content in contents.items():
        (folder / f"ind.{name}.{part}").write_bytes(pickle.dumps(content, protocol=3))
    (folder / f"ind.{name}.test.index").write_text("5\n3\n")


def test_rows_land_on_their_nodes(tmp_path):
    write_tiny(tmp_path)
    data = read_planetoid(tmp_path, "tiny")
    assert data.features[:, 0].tolist() == [1, 3, 5, 7, 0, 11]
    assert data.labels.tolist() == [0, 1, 2, 0, -1, 1]
    assert [ids.tolist() for ids in (data.train_ids, data.val_ids, data.test_ids)] == [
        [0],
        [1, 2],
        [3, 5],
    ]
    assert [ends.asnumpy().tolist() for ends in data.graph.edges()] == [[1, 0, 5, 2], [0, 1, 2, 5]]


@pytest.mark.parametrize(
    "name, shape, edges, classes, train, unlabelled",
    [("cora", (2708, 1433), 10_556, 7, 140, 0), ("citeseer", (3327, 3703), 9104, 6, 120, 15)],
)
def test_published_counts_and_checksums(name, shape, edges, classes, train, unlabelled):
    folder = data_folder("planetoid")
    data = read_planetoid(download_planetoid(name, folder, url="file:///absent"), name)
    assert (data.features.shape, data.graph.num_edges, data.num_classes) == (shape, edges, classes)
    assert list(map(len, (data.train_ids, data.val_ids, data.test_ids))) == [train, 500, 1000]
    assert (data.labels < 0).sum() == unlabelled


def test_a_pickle_cannot_run_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    write_tiny(tmp_path)
    (tmp_path / "ind.tiny.graph").write_bytes(pickle.dumps(MakesFolder()))
    with pytest.raises(ValueError, match=r"ind\.tiny\.graph .* asks for posix\.mkdir"):
        read_planetoid(tmp_path, "tiny")
    assert not (tmp_path / "made").exists()


def test_damaged_files_are_named(tmp_path):
    broken = scipy.sparse.csr_matrix(np.ones((2, 2)))
    broken.indices[0] = 10**6
    for part, content, pattern in [
        ("allx", pickle.dumps(np.ones((3, 2)), protocol=3)[:-9], r"ind\.tiny\.allx is not a valid"),
        ("tx", pickle.dumps(broken, protocol=3), r"ind\.tiny\.tx is not a valid"),
        ("graph", pickle.dumps({0: [9]}), r"ind\.tiny\.graph .* got 9"),
        ("test.index", b"5\n", "disagree about their sizes"),
    ]:
        write_tiny(tmp_path)
        (tmp_path / f"ind.tiny.{part}").write_bytes(content)
        with pytest.raises(ValueError, match=pattern):
            read_planetoid(tmp_path, "tiny")
    with pytest.raises(FileNotFoundError, match=r"ind\.other"):
        read_planetoid(tmp_path, "other")


def test_download_checks_keeps_and_explains(tmp_path, monkeypatch):
    home, cache = tmp_path / "home", tmp_path / "cache"
    home.mkdir()
    write_tiny(home, "cora")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=home)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            with pytest.raises(OSError, match="wrong checksum"):
                download_planetoid("cora", cache, url=url)
            assert not cache.exists()
            files = [(home / f"ind.cora.{part}").read_bytes() for part in planetoid_download._PARTS]
            digest = hashlib.sha256(b"".join(files)).hexdigest()
            monkeypatch.setitem(planetoid_download._SHA256, "cora", digest)
            assert (
                read_planetoid(download_planetoid("cora", cache, url=url), "cora").num_classes == 3
            )
        finally:
            server.shutdown()

    assert download_planetoid("cora", cache, url=url) == cache
    (cache / "ind.cora.x").write_bytes(b"damaged")
    with pytest.raises(ConnectionError, match=r"cannot download cora .* offline, copy the files"):
        download_planetoid("cora", cache, url=url)
