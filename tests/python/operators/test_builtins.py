"""Programs and symbols that were written for MXNet's own graph operators."""

import json

import mxnet as mx

from support.arrays import example, ids
from support.checks import run_python
from support.modes import as_lists

# Rows are no longer than the fanout, so nothing is left to chance. Padding is not compared.
PROGRAM = """
import json, sys
import numpy as np
vars(np).setdefault("bool", bool)
import mxnet as mx
if sys.argv[1] == "with":
    import mxdgl

def csr(x):
    parts = [part.asnumpy().tolist() for part in (x.indptr, x.indices, x.data)]
    return [x.shape, x.dtype.__name__, *parts]

def ids(*values):
    return mx.nd.array(values, dtype=np.int64)

ops = mx.nd.contrib
g = mx.nd.sparse.csr_matrix((np.arange(10, 17), [0, 3, 0, 2, 1, 1, 2], [0, 2, 4, 5, 7]))
u, v, p = mx.nd.array([0, 0, 3]), mx.nd.array([0, 1, 2]), mx.nd.array([1, 2, 3, 4])
walk = dict(num_hops=2, num_neighbor=2, max_num_vertices=6)
vertices, edges, layers = ops.dgl_csr_neighbor_uniform_sample(g, ids(2), num_args=2, **walk)
count = vertices[-1].asnumpy()
weighted = ops.dgl_csr_neighbor_non_uniform_sample(g, p, ids(2), num_args=3, **walk)
symbol = mx.sym.contrib.dgl_subgraph(mx.sym.var("g"), num_args=3, return_mapping=True)
compact = mx.sym.contrib.dgl_graph_compact(num_args=2, graph_sizes=(3,), return_mapping=False)
print(json.dumps([
    [csr(x) for x in ops.dgl_subgraph(g, ids(0, 1, 2), ids(1, 3), return_mapping=True)],
    csr(ops.dgl_adjacency(g)),
    ops.edge_id(g.astype("float32"), u, v).asnumpy().tolist(),
    [x[:3].asnumpy().tolist() for x in (vertices, layers, weighted[0], weighted[2], weighted[3])],
    [csr(edges), csr(weighted[1]), [x.shape for x in weighted]],
    csr(ops.dgl_graph_compact(edges, vertices, graph_sizes=count, return_mapping=False)),
    [symbol.list_arguments(), symbol.list_outputs(), compact.list_arguments()],
]))
"""


def test_a_program_gives_the_same_output_with_and_without_mxdgl():
    outputs = [json.loads(run_python(which, code=PROGRAM).stdout) for which in ("with", "without")]
    assert outputs[0] == outputs[1]


def test_a_symbol_saved_without_mxdgl_still_runs():
    saved = run_python(
        code="""
        import numpy as np
        vars(np).setdefault("bool", bool)
        import mxnet as mx
        g, v = mx.sym.var("g"), mx.sym.var("v")
        subgraph = mx.sym.contrib.dgl_subgraph(g, v, return_mapping=False)
        print(mx.sym.Group([subgraph, mx.sym.contrib.edge_id(g, v, v)]).tojson())
        """
    ).stdout
    assert '"_contrib_dgl_subgraph"' in saved
    outputs = mx.sym.load_json(saved).eval(g=example(), v=ids([0, 1, 2]))
    assert as_lists(outputs) == [[[0, 1, 3, 4], [0, 0, 2, 1], [0, 1, 2, 3]], [10, -1, -1]]
