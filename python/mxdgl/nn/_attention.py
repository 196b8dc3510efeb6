"""What the attention layers share."""

from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import Tensor, identity_matrix, shape_of
from mxdgl._mxnet.parameters import value_for
from mxdgl.nn._base import Activation, Features, GraphLayer
from mxdgl.nn._children import child_dense, is_fusable, project
from mxdgl.nn._features import destination_features
from mxnet.gluon.nn import Dense


class AttentionLayer(GraphLayer):
    """A layer with several heads, whose result is (nodes, num_heads, out_feats)."""

    _EDGE_DATA = ("edge_feat",)
    _edge_feats = 0  # For layers that release 0.1.0 pickled.

    def __init__(
        self,
        out_feats: int,
        num_heads: int,
        feat_drop: float,
        attn_drop: float,
        activation: Activation,
        edge_feats: int | None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._out_feats = self._check_size("out_feats", out_feats)
        self._num_heads = self._check_size("num_heads", num_heads)
        self._feat_drop = self._check_rate("feat_drop", feat_drop)
        self._attn_drop = self._check_rate("attn_drop", attn_drop)
        self.activation = activation
        if edge_feats is not None:
            self._edge_feats = self._check_size("edge_feats", edge_feats)
            self.fc_edge = self._projection("fc_edge", edge_feats, bias=False)

    def __call__(
        self,
        graph: Tensor,
        feat: Features,
        edge_feat: Tensor | None = None,
        get_attention: bool = False,
    ) -> Any:
        """`edge_feat` has a row for each edge id, and is given if and only if `edge_feats` was.

        With `get_attention`, also returns the weights before dropout: (edges, num_heads, 1). As in
        DGL, it may be the third argument.
        """
        if np.isscalar(edge_feat):
            edge_feat, get_attention = None, bool(edge_feat)
        if (edge_feat is None) == bool(self._edge_feats):
            need = "is required by a layer" if edge_feat is None else "needs a layer"
            raise ValueError(f"{type(self).__name__}: edge_feat {need} built with edge_feats")
        if isinstance(edge_feat, mx.nd.NDArray) and (shape_of(edge_feat)[1:] or (1,)) != (
            self._edge_feats,
        ):
            raise ValueError(
                f"{type(self).__name__}: edge_feat must have shape (edges, {self._edge_feats}), "
                f"got {shape_of(edge_feat)}"
            )
        edge_data = () if edge_feat is None else (edge_feat,)
        return self._call_with(bool(get_attention), graph, feat, *edge_data)

    def _projection(self, name: str, in_feats: int, bias: bool) -> Dense:
        return child_dense(self, name, in_feats, self._num_heads * self._out_feats, bias)

    def _residual_projection(self, in_feats: int, bias: bool) -> Dense | None:
        fits = in_feats == self._num_heads * self._out_feats
        return None if fits else self._projection("res_fc", in_feats, bias)

    def _own_rows(
        self, F: Any, graph: Tensor, feat: Features, child: Dense | None, like: Tensor
    ) -> Tensor:
        """The destinations' features, through `child` if there is one, and shaped `like`."""
        own = destination_features(graph, feat)
        return F.reshape_like(own if child is None else project(F, child, own), like)

    def _edge_inputs(self, F: Any, edge_feat: Tensor | None) -> dict[str, Tensor]:
        """`fc_edge(edge_feat)` as the two factors that the fused operators take."""
        if edge_feat is None:
            return {}
        rows = F.flatten(edge_feat) if self._edge_feats == 1 else edge_feat  # It may be a vector.
        if is_fusable(self.fc_edge):
            return {"edge_feat": rows, "edge_weight": value_for(self.fc_edge.weight, rows)}
        dtype = next(iter(self.collect_params().values())).dtype
        identity = identity_matrix(F, self._num_heads * self._out_feats, dtype)
        return {"edge_feat": self.fc_edge(rows), "edge_weight": identity}
