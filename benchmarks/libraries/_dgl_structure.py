"""The jobs of _mxdgl_structure.py. A transform ends with a graph that can aggregate."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dgl
import pandas as pd
import torch

import structure
from graphs import Case
from libraries import Timed


def _ready(graph: Any) -> Any:
    graph = graph.formats(["coo", "csc"])
    graph.create_formats_()
    return graph


def _graph(case: Case) -> Any:
    return dgl.graph(tuple(map(torch.tensor, structure.shuffled(case))), num_nodes=case.num_nodes)


def _prebuilt(case: Case) -> Any:
    graph = _graph(case)
    graph.create_formats_()
    return graph


def _transform(
    function: Callable[..., Any], *makers: Callable[[Case], Any]
) -> Callable[[Case], Timed]:
    def set_up(case: Case) -> Timed:
        graph, arguments = _graph(case), [torch.tensor(make(case)) for make in makers]
        graph.adj_tensors("csc")
        return lambda: [_ready(function(graph, *arguments))]

    return set_up


add_self_loops = _transform(dgl.add_self_loop)
remove_self_loops = _transform(dgl.remove_self_loop)
add_reverse_edges = _transform(dgl.add_reverse_edges)
to_bidirected = _transform(dgl.to_bidirected)
reorder_graph = _transform(partial(dgl.reorder_graph, node_permute_algo="rcmk", store_ids=False))
reverse = _transform(dgl.reverse)
remove_edges = _transform(dgl.remove_edges, structure.tenth_of_edges)
edge_subgraph = _transform(partial(dgl.edge_subgraph, store_ids=False), structure.tenth_of_edges)
node_subgraph = _transform(partial(dgl.node_subgraph, store_ids=False), Case.tenth_of_nodes)
khop_in_subgraph = _transform(
    lambda *given: dgl.khop_in_subgraph(*given, structure.HOPS, store_ids=False)[0],
    structure.few_nodes,
)
to_block = _transform(
    lambda graph, nodes: dgl.to_block(dgl.in_subgraph(graph, nodes), nodes), Case.tenth_of_nodes
)


def edges(case: Case) -> Timed:
    return partial(lambda graph: list(graph.edges()), _graph(case))


def out_degrees(case: Case) -> Timed:
    return partial(lambda graph: [graph.out_degrees()], _prebuilt(case))


def find_edges(case: Case) -> Timed:
    graph, eids = _graph(case), torch.tensor(structure.tenth_of_edges(case))
    return lambda: list(graph.find_edges(eids))


def from_edges(case: Case) -> Timed:
    ends = tuple(map(torch.tensor, structure.shuffled(case)))
    return lambda: [_ready(dgl.graph(ends, num_nodes=case.num_nodes))]


def from_scipy(case: Case) -> Timed:
    return partial(lambda matrix: [_ready(dgl.from_scipy(matrix))], structure.matrix(case))


def from_networkx(case: Case) -> Timed:
    return partial(lambda g: [_ready(dgl.from_networkx(g))], structure.networkx_graph(case))


def save_and_load(case: Case) -> Timed:
    def run(graph: Any) -> list[Any]:
        with structure.temporary_file() as path:
            dgl.save_graphs(path, [graph], formats="csc")
            return dgl.load_graphs(path)[0]

    return partial(run, _ready(_graph(case)))


def knn_graph(case: Case) -> Timed:
    points = torch.tensor(structure.points())
    return lambda: [_ready(dgl.knn_graph(points, structure.NEAREST, algorithm="kd-tree"))]


def radius_graph(case: Case) -> Timed:
    points, mode = torch.tensor(structure.points()), "donot_use_mm_for_euclid_dist"
    return lambda: [_ready(dgl.radius_graph(points, structure.RADIUS, compute_mode=mode))]


def small_graphs(count: int) -> list[Any]:
    return [dgl.graph((src, dst), num_nodes=n) for src, dst, n in structure.small_graphs(count)]


def batch(case: Case) -> Timed:
    return partial(lambda graphs: [dgl.batch(graphs)], small_graphs(structure.BATCHED))


def unbatch(case: Case) -> Timed:
    return partial(dgl.unbatch, dgl.batch(small_graphs(structure.BATCHED)))


def _on_seeds(case: Case, function: Callable[[Any, Any], Any]) -> Timed:
    graph, batches = _prebuilt(case), case.seed_batches()
    graph.edata["weight"] = torch.tensor(structure.weights(case))
    return lambda: [function(graph, torch.from_numpy(next(batches)))]


def sample_neighbors(case: Case) -> Timed:
    options = {"fanout": structure.FANOUT, "copy_edata": False}
    return _on_seeds(case, partial(dgl.sampling.sample_neighbors, **options))


def weighted_blocks(case: Case) -> Timed:
    sampler = dgl.dataloading.NeighborSampler([structure.FANOUT] * 2, prob="weight")
    return _on_seeds(case, lambda *given: sampler.sample_blocks(*given)[2][-1])


def edge_blocks(case: Case) -> Timed:
    sampler = dgl.dataloading.as_edge_prediction_sampler(
        dgl.dataloading.NeighborSampler([structure.FANOUT] * 2),
        exclude="self",
        negative_sampler=dgl.dataloading.negative_sampler.PerSourceUniform(1),
    )

    def positive_sources(graph: Any, eids: Any) -> Any:
        positive = sampler.sample(graph, eids)[1]
        return positive.ndata[dgl.NID][positive.edges()[0]]

    return _on_seeds(case, positive_sources)


def infer_layerwise(case: Case) -> Timed:
    """DGL has no such function, so this is the loop that its users write."""
    graph, sampler = _prebuilt(case), dgl.dataloading.MultiLayerFullNeighborSampler(1)

    def apply_layer(hidden: Any) -> Any:
        result = torch.empty_like(hidden)
        for nodes in graph.nodes().split(4096):
            sources, _, (block,) = sampler.sample_blocks(graph, nodes)
            result[nodes] = dgl.ops.copy_u_mean(block, hidden[sources])
        return result

    features = torch.tensor(case.node_data())
    return lambda: [apply_layer(apply_layer(features))]


def negative_pairs(case: Case) -> Timed:
    graph, count = _prebuilt(case), structure.NEGATIVES
    # The draws differ between libraries, so no result is compared.
    return lambda: list(dgl.sampling.global_uniform_negative_sampling(graph, count)[:0])


def walks(case: Case, prob: str | None = None) -> Timed:
    walk = partial(dgl.sampling.random_walk, length=structure.STEPS, prob=prob)
    return _on_seeds(case, lambda *given: walk(*given)[0][:, 0])


weighted_walks = partial(walks, prob="weight")


def node2vec_walks(case: Case) -> Timed:
    walk = partial(dgl.sampling.node2vec_random_walk, **structure.NODE2VEC)
    return _on_seeds(case, lambda *given: walk(*given)[:, 0])


def _by_degree(case: Case) -> Callable[[Any], tuple[Any, Any]]:
    """DGL has no such sampler, so this is the one that its users write."""
    weights, k = torch.tensor(case.degrees()).float() ** 0.75, structure.NEGATIVES_PER_PAIR
    return lambda src: (src.repeat_interleave(k), weights.multinomial(k * len(src), True))


def negatives_by_degree(case: Case) -> Timed:
    draw = _by_degree(case)
    return _on_seeds(case, lambda _, src: draw(src)[0])


def negatives_global(case: Case) -> Timed:
    draw = dgl.dataloading.negative_sampler.GlobalUniform(structure.NEGATIVES_PER_PAIR)
    # The draws differ between libraries, so no result is compared.
    return partial(lambda run: list(run()[0][:0]), _on_seeds(case, draw))


def skip_gram_blocks(case: Case) -> Timed:
    """The steps of SkipGramSampler, but for its subsampling weights."""
    draw, sampler = _by_degree(case), dgl.dataloading.NeighborSampler([structure.FANOUT] * 2)
    gaps = range(1, structure.WINDOW + 1)

    def labels(graph: Any, seeds: Any) -> Any:
        traces = dgl.sampling.random_walk(graph, seeds, length=structure.WALK_LENGTH)[0]
        earlier = torch.cat([traces[:, :-gap].ravel() for gap in gaps])
        later = torch.cat([traces[:, gap:].ravel() for gap in gaps])
        pairs = torch.stack([earlier, later])[:, later >= 0]
        positive = torch.hstack([pairs, pairs.flip(0)])
        pairs = torch.hstack([positive, torch.stack(draw(positive[0]))])
        sampler.sample_blocks(graph, pairs.unique(return_inverse=True)[0])
        return (torch.arange(pairs.shape[1]) < positive.shape[1]).float()

    return _on_seeds(case, labels)


def _numbered(cells: Any) -> Any:
    return torch.from_numpy(pd.factorize(cells.ravel())[0].reshape(cells.shape))


def read_edges(case: Case) -> Timed:
    file = structure.text_file(*structure.shuffled(case))

    def run() -> list[Any]:
        ends = _numbered(pd.read_csv(file.name, sep="\t", header=None).to_numpy())
        return [_ready(dgl.graph(tuple(ends.T.contiguous())))]

    return run


def read_triples(case: Case) -> Timed:
    file = structure.triples_file(case)

    def run() -> list[Any]:
        cells = pd.read_csv(file.name, sep="\t", header=None).to_numpy()
        ends, relations = _numbered(cells[:, ::2]), _numbered(cells[:, 1])
        return [torch.stack([ends[:, 0], relations, ends[:, 1]], 1)]

    return run
