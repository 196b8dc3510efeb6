"""Building, transforming and walking graphs whose edges came in no order."""

from collections.abc import Callable
from functools import partial
from typing import Any

import mxdgl
import mxnet as mx
from mxdgl import sampling

import structure
from graphs import Case
from libraries import Timed


def _graph(case: Case) -> mxdgl.Graph:
    return mxdgl.from_edges(*structure.shuffled(case), case.num_nodes)


def _timed(function: Callable[..., Any], *arguments: Any) -> Timed:
    def run() -> list[Any]:
        result = function(*arguments)
        mx.nd.waitall()
        return list(result) if isinstance(result, list | tuple) else [result]

    return run


def _transform(
    function: Callable[..., Any], *makers: Callable[[Case], Any]
) -> Callable[[Case], Timed]:
    return lambda case: _timed(function, _graph(case), *(make(case) for make in makers))


add_self_loops = _transform(mxdgl.add_self_loops)
remove_self_loops = _transform(mxdgl.remove_self_loops)
add_reverse_edges = _transform(mxdgl.add_reverse_edges)
to_bidirected = _transform(mxdgl.to_bidirected)
reorder_graph = _transform(mxdgl.reorder_graph)
reverse = _transform(mxdgl.Graph.reverse)
edges = _transform(mxdgl.Graph.edges)
out_degrees = _transform(mxdgl.Graph.out_degrees)
find_edges = _transform(mxdgl.Graph.find_edges, structure.tenth_of_edges)
remove_edges = _transform(mxdgl.remove_edges, structure.tenth_of_edges)
edge_subgraph = _transform(mxdgl.edge_subgraph, structure.tenth_of_edges)
node_subgraph = _transform(mxdgl.node_subgraph, Case.tenth_of_nodes)
to_block = _transform(sampling.to_block, Case.tenth_of_nodes)
khop_in_subgraph = _transform(
    lambda graph, nodes: mxdgl.khop_in_subgraph(graph, nodes, structure.HOPS)[0],
    structure.few_nodes,
)


def from_edges(case: Case) -> Timed:
    return _timed(mxdgl.from_edges, *structure.shuffled(case), case.num_nodes)


def from_scipy(case: Case) -> Timed:
    return _timed(partial(mxdgl.from_scipy, transpose=True), structure.matrix(case))


def from_networkx(case: Case) -> Timed:
    return _timed(mxdgl.from_networkx, structure.networkx_graph(case))


def save_and_load(case: Case) -> Timed:
    def run(graph: mxdgl.Graph) -> mxdgl.Graph:
        with structure.temporary_file() as path:
            mxdgl.io.save_graph(path, graph)
            return mxdgl.io.load_graph(path)

    return _timed(run, _graph(case))


def knn_graph(case: Case) -> Timed:
    return _timed(mxdgl.knn_graph, mx.nd.array(structure.points()), structure.NEAREST)


def radius_graph(case: Case) -> Timed:
    return _timed(mxdgl.radius_graph, mx.nd.array(structure.points()), structure.RADIUS)


def _small_graphs() -> list[mxdgl.Graph]:
    return [mxdgl.from_edges(*edges) for edges in structure.small_graphs(structure.BATCHED)]


def batch(case: Case) -> Timed:
    return _timed(mxdgl.batch, _small_graphs())


def unbatch(case: Case) -> Timed:
    return _timed(mxdgl.unbatch, mxdgl.batch(_small_graphs()))


def _on_seeds(case: Case, function: Callable[[mxdgl.Graph, Any], Any]) -> Timed:
    graph, batches = _graph(case), case.seed_batches()
    return _timed(lambda: function(graph, next(batches)))


def sample_neighbors(case: Case) -> Timed:
    return _on_seeds(case, partial(sampling.sample_neighbors, fanout=structure.FANOUT))


def weighted_blocks(case: Case) -> Timed:
    sampler = sampling.NeighborSampler([structure.FANOUT] * 2, mx.nd.array(structure.weights(case)))
    return _on_seeds(case, lambda *given: sampler.sample_blocks(*given)[2][-1])


def edge_blocks(case: Case) -> Timed:
    sampler = sampling.as_edge_prediction_sampler(
        sampling.NeighborSampler([structure.FANOUT] * 2),
        exclude="self",
        negative_sampler=sampling.PerSourceUniform(1),
    )

    def positive_sources(graph: mxdgl.Graph, eids: Any) -> Any:
        _, positive, _, blocks = sampler.sample(graph, eids)
        return blocks[-1].dst_nodes[positive.edges()[0]]

    return _on_seeds(case, positive_sources)


def infer_layerwise(case: Case) -> Timed:
    layers = [mxdgl.ops.copy_u_mean] * 2
    return _timed(sampling.infer_layerwise, _graph(case), layers, case.node_data())


def negative_pairs(case: Case) -> Timed:
    graph, count = _graph(case), structure.NEGATIVES
    # The draws differ between libraries, so no result is compared.
    return _timed(lambda: sampling.global_uniform_negative_sampling(graph, count)[:0])


def _walks(case: Case, walk: Callable[..., Any], **options: Any) -> Timed:
    return _on_seeds(case, lambda *given: walk(*given, **options).slice_axis(1, 0, 1))


def walks(case: Case) -> Timed:
    return _walks(case, sampling.random_walk, length=structure.STEPS)


def weighted_walks(case: Case) -> Timed:
    prob = mx.nd.array(structure.weights(case))
    return _walks(case, sampling.random_walk, length=structure.STEPS, prob=prob)


def node2vec_walks(case: Case) -> Timed:
    return _walks(case, sampling.node2vec_random_walk, **structure.NODE2VEC)


def negatives_by_degree(case: Case) -> Timed:
    draw = sampling.ByDegree(structure.NEGATIVES_PER_PAIR)
    return _on_seeds(case, lambda *given: draw(*given)[0])


def negatives_global(case: Case) -> Timed:
    draw = sampling.GlobalUniform(structure.NEGATIVES_PER_PAIR)
    # The draws differ between libraries, so no result is compared.
    return _on_seeds(case, lambda *given: draw(*given)[:0])


def skip_gram_blocks(case: Case) -> Timed:
    sampler = sampling.SkipGramSampler(
        sampling.NeighborSampler([structure.FANOUT] * 2),
        structure.WALK_LENGTH,
        structure.WINDOW,
        structure.NEGATIVES_PER_PAIR,
    )
    return _on_seeds(case, lambda *given: sampler.sample(*given)[1].labels)


def read_edges(case: Case) -> Timed:
    file = structure.text_file(*structure.shuffled(case))
    return _timed(lambda: mxdgl.io.read_edges(file.name).graph())


def read_triples(case: Case) -> Timed:
    file = structure.triples_file(case)
    return lambda: [mxdgl.io.read_triples(file.name).train]
