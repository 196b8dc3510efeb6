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


def test_damage_is_an_error_or_harmless(tmp_path):
    path = tmp_path / "g"
    graph = mxdgl.batch([mxdgl.from_edges([0], [1])] * 2)
    save_graph(path, graph)
    whole = path.read_bytes()
    for i in range(len(whole)):
        path.write_bytes(whole[:i])
        with pytest.raises(ValueError, match="g is cut short, damaged, or not a graph file"):
            load_graph(path)
        path.write_bytes(whole[:i] + bytes([whole[i] ^ 0x55]) + whole[i + 1 :])
        try:
            loaded = load_graph(path)
            assert parts(loaded) == parts(graph) and loaded.batch_size == 2
        except ValueError as error:
            assert str(path) in str(error)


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
