import mxdgl
import pytest
from mxdgl.io import load_graph, save_graph

from support.arrays import VALUE_TYPES, example, malformed_graphs, parts
from support.sampling import contents


def test_every_kind_of_graph_comes_back(tmp_path):
    def again(graph):
        save_graph(tmp_path / "g", graph)
        return load_graph(tmp_path / "g")

    small = mxdgl.from_edges([0, 0], [1, 1])
    for graph in (
        *map(example, VALUE_TYPES),
        mxdgl.from_edges([], []),
        mxdgl.from_edges([5], [0], (10**6, 10**5)),
    ):
        loaded = again(graph)
        assert (parts(loaded), loaded.dtype, loaded.shape) == (
            parts(graph),
            graph.dtype,
            graph.shape,
        )
    assert again(mxdgl.batch([small, small])).batch_num_nodes().asnumpy().tolist() == [2, 2]
    block = mxdgl.sampling.to_block(small)
    assert contents(again(block)) == contents(block)


def test_a_bad_graph_does_not_replace_a_good_file(tmp_path):
    save_graph(tmp_path / "g", example())
    for graph, _ in malformed_graphs():
        with pytest.raises(ValueError, match="save_graph"):
            save_graph(tmp_path / "g", graph)
    assert parts(load_graph(tmp_path / "g")) == parts(example())


def test_another_kind_of_archive_is_named(tmp_path):
    mxdgl.kge.KEModel("TransE", 2, 1, 2).save(tmp_path / "g")
    with pytest.raises(ValueError, match="must be a graph file, but is a knowledge-graph"):
        load_graph(tmp_path / "g")
