import mxnet as mx
import numpy as np
import pytest
from mxdgl import dgl

from dgl_interface.cases import array, content, lists, plain
from support.checks import assert_close, data_folder, raises

GIN_TEXT = "2\n3 5\n7 1 1\n2 2 0 2\n7 1 1\n\n1 -1\n2 0\n"


@pytest.mark.parametrize(
    ("kind", "sizes", "splits"),
    [
        (dgl.data.CoraGraphDataset, (2708, 10556, 7), [140, 500, 1000]),
        (dgl.data.CiteseerGraphDataset, (3327, 9228, 6), [120, 500, 1000]),
        (dgl.data.PubmedGraphDataset, (19717, 88648, 3), [60, 500, 1000]),
    ],
)
def test_citation_graphs_have_dgls_figures(kind, sizes, splits, monkeypatch):
    monkeypatch.setenv("DGL_DOWNLOAD_DIR", str(data_folder("")))
    data = kind(transform=dgl.add_self_loop)
    ((g,), features) = data, data.graph.ndata
    assert (g.num_nodes(), g.num_edges() - g.num_nodes(), data.num_classes) == sizes
    assert [features[f"{x}_mask"].sum().asscalar() for x in ("train", "val", "test")] == splits
    sums = features["feat"].asnumpy().sum(axis=1)
    assert_close(sums, sums > 0)
    assert {*lists(features["label"])} == {*range(data.num_labels)}


def test_gin_data_from_a_tu_folder():
    data = dgl.data.GINDataset("MUTAG", self_loop=True, raw_dir=data_folder(""))
    assert (len(data), data.dim_nfeats, data.gclasses) == (188, 7, 2)

    def collate(samples):
        graphs, labels = zip(*samples, strict=True)
        return dgl.batch(graphs), mx.nd.concat(*(x.reshape(1) for x in labels), dim=0)

    ((g, labels),) = mx.gluon.data.DataLoader(data, 188, batchify_fn=collate)
    assert (g.num_nodes(), g.num_edges(), sum(lists(labels))) == (3371, 7442 + 3371, 125)
    assert lists(g.ndata["attr"]) == np.eye(7)[lists(g.ndata["label"])].tolist()


def test_gin_data_from_the_papers_file(tmp_path):
    with raises("has neither.*DGL_DOWNLOAD_DIR", FileNotFoundError):
        dgl.data.GINDataset("PTC", False, raw_dir=tmp_path)
    (path := tmp_path / "GINDataset/dataset/PTC/PTC.txt").parent.mkdir(parents=True)
    path.write_bytes(GIN_TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    (g, label), (lone, other) = dgl.data.GINDataset("PTC", False, raw_dir=tmp_path)
    assert lists(g.edges()) == [[0, 1, 1, 2], [1, 0, 2, 1]]
    assert (label.asscalar(), other.asscalar()) == (1, 0)
    assert lists(g.ndata["attr"]) == [[0, 1], [1, 0], [0, 1]] and lone.num_edges() == 0
    assert lists(dgl.data.GINDataset("PTC", True, True, tmp_path)[0][0].ndata["label"]) == [2, 3, 2]
    for damaged, cause in (
        (GIN_TEXT[:-4], "2 is not valid: the file ends"),
        (GIN_TEXT.replace("0 2", "0 3"), "1 is not"),
    ):
        path.write_text(damaged)
        with raises(f"PTC.txt: graph {cause}"):
            dgl.data.GINDataset("PTC", False, raw_dir=tmp_path)


def test_gin_data_prefers_the_name_that_was_given(tmp_path):
    spellings = {"PTC": "PTC_MR", "IMDBBINARY": "IMDB-BINARY", "IMDBMULTI": "IMDB-MULTI"}
    for given, other in spellings.items():
        for name, size in (given, 2), (other, 3):
            (tmp_path / name).mkdir()
            files = {"A": "1, 2\n", "graph_indicator": "1\n" * size, "graph_labels": "1\n"}
            for part, text in files.items():
                (tmp_path / name / f"{name}_{part}.txt").write_text(text)
        assert dgl.data.GINDataset(given, False, raw_dir=tmp_path)[0][0].num_nodes() == 2


def test_a_data_set_of_your_own_is_processed_once(tmp_path):
    steps = []

    class Own(dgl.data.DGLDataset):
        def process(self):
            steps.append("process")
            self.graph = plain()

        def has_cache(self):
            return (tmp_path / "own").exists()

        def save(self):
            dgl.save_graphs(self.save_path, self.graph)

        def load(self):
            self.graph = dgl.load_graphs(self.save_path)[0][0]

    first, second = Own("own", raw_dir=tmp_path), Own("own", raw_dir=tmp_path)
    assert steps == ["process"] and content(first.graph) == content(second.graph)
    (tmp_path / "own").write_bytes((0xDD2E4FF046B4A13F).to_bytes(8, "little"))
    with raises("DGL's own format", dgl.DGLError):
        Own("own", raw_dir=tmp_path)
    assert [*map(list, dgl.data.split_dataset("abcde", [0.5, 0.5]))] == [
        ["a", "b"],
        ["c", "d", "e"],
    ]


def test_tensor_functions():
    F, x = dgl.backend, array([[3, 1], [2, 4], [0, 5]])
    assert [F.tensor(v).dtype for v in ([1], [1.0], np.ones(1))] == [F.int64, F.float32, F.float64]
    assert lists(F.tensor([2**40 + 1])) == [2**40 + 1] and F.shape(F.arange(2, 2)) == (0,)
    assert lists(F.cat([F.zeros((0, 2), F.float32, F.cpu()), x], 0)) == lists(x)
    assert lists(F.split(x, [1, 2], 0)) == [[[3, 1]], [[2, 4], [0, 5]]]
    assert lists(F.repeat(x, [0, 2], 1)) == [[1, 1], [4, 4], [5, 5]]
    assert lists(F.scatter_row(x, [2], array([[7, 7]]))) == [[3, 1], [2, 4], [7, 7]]
    assert lists(F.gather_row(x, [2, 2])) == [[0, 5], [0, 5]]
    assert lists([F.topk(x, 1, 0), F.argtopk(x, 1, 0)]) == [[[3, 5]], [[0, 2]]]
    assert lists(F.unique(F.tensor([4, 1, 4]), return_counts=True)) == [[1, 4], [1, 2]]
    assert lists(F.sort_1d(F.tensor([4, 1]))) == [[1, 4], [1, 0]]
    assert lists(F.boolean_mask(x, F.tensor([0, 1, 0]))) == [[2, 4]]
    assert lists(F.replace_inf_with_zero(F.tensor([-np.inf, 1]))) == [0, 1]
    F.attach_grad(x)
    with F.record_grad():
        F.backward(F.reduce_sum(F.max(x, 0)))
    assert lists(F.grad(x)) == [[1, 0], [0, 0], [0, 1]]


def test_the_helpers_of_a_data_set_of_your_own(tmp_path):
    utils = dgl.data.utils

    class Own(dgl.data.DGLDataset):
        def download(self):
            utils.save_info(self.raw_path, {"train": [0, 2]})

        def process(self):
            ids = utils.load_info(self.raw_path)["train"]
            self.mask = utils.generate_mask_tensor(utils.idx2mask(ids, 3))

    mask = Own("own", raw_dir=tmp_path / "new").mask
    assert lists(mask) == [1, 0, 1] and mask.dtype == np.float32
