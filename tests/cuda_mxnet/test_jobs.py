"""Loaders, training steps, knowledge graphs, AMP and DGL's interface."""

import itertools

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import dgl, kge, nn, sampling
from mxdgl.sampling import DataLoader, GraphDataLoader, NeighborSampler

from cuda_mxnet.device import GPU, later_step, measured
from support.arrays import parts
from support.checks import assert_close, run_python
from support.layer_cases import sequential

NODES = 500


def graph_on(ctx):
    return mxdgl.from_edges(*np.random.default_rng(0).integers(NODES, size=(2, 4000)), ctx=ctx)


def features_on(ctx):
    return mx.nd.array(np.random.default_rng(1).normal(size=(NODES, 8)), ctx)


def test_a_loader_yields_the_batches_of_the_cpu_in_little_memory():
    def epoch(ctx):
        mx.random.seed(0)
        sampler, features = NeighborSampler([3, 3]), features_on(ctx)
        batches = list(DataLoader(graph_on(ctx), range(40), sampler, 16, True, features=features))
        assert all(x.ctx == ctx for *_, blocks, rows in batches for x in (*blocks, rows))
        return [(*map(parts, blocks), rows.asnumpy().tolist()) for *_, blocks, rows in batches]

    with measured() as usage:
        found = epoch(GPU)
    assert found == epoch(mx.cpu()) and usage.peak_bytes < 32 << 20


def test_a_loaders_ids_and_blocks_stay_on_the_device():
    sampler, features = NeighborSampler([8, 8]), features_on(GPU)
    loader = DataLoader(graph_on(GPU), range(200), sampler, 200, features=features)
    usage = later_step(lambda: list(loader))
    seed_bytes = 8 * 200
    assert usage.bytes_to_host < 300 and usage.bytes_to_device < seed_bytes + 300


def test_a_step_on_blocks_has_the_gradients_of_the_cpu():
    model = sequential(nn.SAGEConv(8, 8, activation="relu"), nn.GATConv(8, 3, 2))
    model.initialize()
    model.hybridize()

    def gradients(ctx):
        mx.random.seed(0)
        model.collect_params().reset_ctx(ctx)
        sampler, features = NeighborSampler([3, 3]), features_on(ctx)
        ((*_, blocks, rows),) = DataLoader(graph_on(ctx), range(16), sampler, 16, features=features)
        with mx.autograd.record():
            result = model(blocks, rows)
        result.backward()
        return [parameter.grad().asnumpy() for parameter in model.collect_params().values()]

    for found, expected in zip(gradients(GPU), gradients(mx.cpu()), strict=True):
        assert_close(found, expected)


@pytest.mark.parametrize("options", [{}, {"p": 0.25, "q": 4}])
def test_walks_follow_edges_and_stay_on_the_device(options):
    graph, starts = graph_on(GPU), mx.nd.array(np.arange(NODES), GPU, "int64")
    walk = sampling.node2vec_random_walk if options else sampling.random_walk
    length = {"walk_length" if options else "length": 5}
    usage = later_step(lambda: walk(graph, starts, **options, **length))
    assert usage.sorts == 0 and usage.bytes_to_host + usage.bytes_to_device < NODES
    walks = walk(graph, starts, **options, **length)
    edges = set(zip(*(x.asnumpy() for x in graph.edges()), strict=True))
    steps = {pair for row in walks.asnumpy() for pair in itertools.pairwise(row) if pair[1] >= 0}
    assert walks.ctx == GPU and len(steps) > NODES and steps <= edges


def test_a_loader_of_small_graphs():
    def epoch(ctx):
        graphs = [mxdgl.from_edges([0, 1], [1, i + 1], ctx=ctx) for i in range(4)]
        batches = list(GraphDataLoader(graphs, 2, batch_num_nodes=True))
        assert all(x.ctx == ctx for batch in batches for x in batch)
        return [(parts(graph), sizes.asnumpy().tolist()) for graph, sizes in batches]

    assert epoch(GPU) == epoch(mx.cpu())


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_a_training_step_copies_no_array_and_waits_once(is_hybrid):
    graph, x, labels = graph_on(GPU), features_on(GPU), mx.nd.array(np.arange(NODES) % 3, GPU)
    model = sequential(nn.GraphConv(8, 8, activation="relu"), nn.SAGEConv(8, 3))
    model.initialize(ctx=GPU)
    model.hybridize(is_hybrid)
    trainer, cross_entropy = mx.gluon.Trainer(model.collect_params(), "sgd"), nn.CrossEntropyLoss()
    steps = []
    for _ in range(3):
        with measured() as usage:
            with mx.autograd.record():
                loss = cross_entropy(model(graph, x), labels)
            loss.backward()
            trainer.step(1)
            del loss
        steps.append(usage)
    first, second, third = steps
    # After the first step, the graph keeps its transpose and its degrees.
    # The one wait that is left reports a bad label.
    assert first.sorts > 0 and (third.waits, third.sorts) == (1, 0)
    assert third.bytes_to_host + third.bytes_to_device < NODES
    assert max(second.peak_bytes, third.peak_bytes) < 1 << 20


@pytest.mark.parametrize("name", kge.MODEL_NAMES)
def test_a_knowledge_graph_step_moves_only_its_rows(name):
    model = kge.KEModel(name, 100_000, 3, 4, ctx=GPU)
    triples = np.random.default_rng(0).integers(3, size=(16, 3))
    negatives = kge.Negatives(np.arange(8).reshape(2, 4))
    with measured() as usage:
        with mx.autograd.record():
            positive, negative, _ = model(triples, negatives)
        mx.autograd.backward([positive, negative])
    assert (positive.ctx, positive.shape, negative.shape) == (GPU, (16,), (16, 4))
    assert usage.bytes_to_device < 10_000 and usage.peak_bytes < 1 << 20


@pytest.mark.parametrize("name", kge.MODEL_NAMES)
def test_a_knowledge_graph_trains_and_ranks_as_on_the_cpu(name, monkeypatch):
    monkeypatch.setenv("MXNET_USE_FUSION", "0")
    triples = np.random.default_rng(0).integers((20, 3, 20), size=(32, 3))

    def trained(ctx):
        mx.random.seed(0)
        model = kge.KEModel(name, 20, 3, 4, ctx=ctx)
        trainer = kge.KETrainer(model, triples, kge.Settings(16, 8, 4, optimizer="sgd"), seed=0)
        for _ in range(1 if name == "RESCAL" else 2):  # For heads, it needs MXNet's swapaxes.
            trainer.step()
        return model.entity_emb.weight.copy(), kge.ranks(model, triples[:4], "tail")

    with measured() as usage:
        weight, ranks = trained(GPU)
    expected_weight, expected_ranks = trained(mx.cpu())
    assert not usage.skipped
    assert_close(weight, expected_weight)
    np.testing.assert_array_equal(ranks, expected_ranks)


def check_amp():
    from mxnet.contrib import amp

    amp.init()
    for is_hybrid in False, True:
        layer = nn.Linear(8, 4)
        model = sequential(nn.GATConv(8, 4, 2), nn.Linear(4, 8), layer)
        model.initialize(ctx=GPU)
        model.hybridize(is_hybrid)
        with mx.autograd.record():
            result = model(graph_on(GPU), features_on(GPU))
        result.backward()
        mx.nd.waitall()
        assert (result.dtype, layer.weight.grad().dtype) == (np.float16, np.float32)


def test_amp_narrows_products_and_not_parameters():
    run_python(code="from cuda_mxnet.test_jobs import check_amp; check_amp()")


def test_dgls_messages():
    def messages(ctx):
        g = dgl.graph(([0, 1, 2, 2], [1, 2, 0, 1])).to(ctx)
        g.ndata["h"] = features_on(ctx)[:3]
        g.apply_edges(dgl.function.u_dot_v("h", "h", "w"))
        g.update_all(dgl.function.u_mul_e("h", "w", "m"), dgl.function.sum("m", "h"))
        assert g.device == g.ndata["h"].ctx == ctx
        return g.ndata["h"].asnumpy()

    assert_close(messages(GPU), messages(mx.cpu()))


@pytest.mark.parametrize(
    "make",
    [
        lambda: dgl.nn.GraphConv(8, 3),
        lambda: dgl.nn.GATConv(8, 3, 2),
        lambda: dgl.nn.SAGEConv(8, 3, "mean"),
        lambda: dgl.nn.TAGConv(8, 3),
    ],
    ids=["gcn", "gat", "sage", "tag"],
)
def test_dgls_layers_give_the_cpus_results_without_waiting(make):
    layer, g = make(), dgl.add_self_loop(dgl.from_native(graph_on(mx.cpu())))
    layer.initialize()
    expected = layer(g, features_on(mx.cpu())).asnumpy()
    layer.collect_params().reset_ctx(GPU)
    g, x = g.to(GPU), features_on(GPU)

    def step():
        with mx.autograd.record():
            result = layer(g, x)
        result.backward()

    usage = later_step(step)
    assert (usage.waits, usage.sorts) == (0, 0)
    assert usage.bytes_to_host + usage.bytes_to_device < NODES
    assert_close(layer(g, x), expected)
