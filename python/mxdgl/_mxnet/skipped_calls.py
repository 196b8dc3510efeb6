"""For a block that answers a call without running its trace."""

from typing import Any

import mxnet as mx
from mxdgl._mxnet.gluon import is_hybridized
from mxdgl._mxnet.reentrant import tracing


def trace_for_export(block: mx.gluon.HybridBlock, *args: Any) -> None:
    """Leaves a hybridized block with the trace that a call with `args` would have left."""
    if is_hybridized(block):
        with tracing:
            block._get_graph(*args)
            if block._cached_op is None:
                block._build_cache(*args)  # `export` takes its list of parameters from this.
