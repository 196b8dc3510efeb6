"""The jobs of _mxdgl_recommending.py in DGL."""

from typing import Any

import dgl
import torch

import recommending
from graphs import HEAD_WIDTH, HEADS, Case
from libraries import Timed
from libraries._dgl import graph_of
from libraries._torch_recommending import lightgcn_job, typed_job


def hgt(case: Case) -> Timed:
    counts = [len(x) for x in recommending.typed_data(case, 0)]
    edges = {key: tuple(map(torch.tensor, x)) for key, x in recommending.typed_edges(case).items()}
    typed = dgl.heterograph(edges, dict(zip(recommending.NTYPES, counts, strict=True)))
    graph, layer = dgl.to_homogeneous(typed), dgl.nn.HGTConv(case.width, HEAD_WIDTH, HEADS, 2, 4, 0)
    types = graph.ndata[dgl.NTYPE], graph.edata[dgl.ETYPE]
    return typed_job(
        case, layer, lambda x: layer(graph, torch.cat(x), *types, presorted=True).split(counts)
    )


def lightgcn(case: Case) -> Timed:
    graph, src = graph_of(case), torch.tensor(case.src)

    def margins(hidden: Any, others: Any) -> Any:
        negative = dgl.graph((src, others), num_nodes=case.num_nodes)
        return dgl.ops.u_dot_v(negative, hidden, hidden) - dgl.ops.u_dot_v(graph, hidden, hidden)

    scales = [x.clamp(min=1)[:, None] ** -0.5 for x in (graph.out_degrees(), graph.in_degrees())]
    return lightgcn_job(
        case, lambda x: dgl.ops.copy_u_sum(graph, x * scales[0]) * scales[1], margins
    )
