import zlib
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._comm import world
from mxdgl._mxnet.arrays import view_of
from mxdgl._mxnet.gluon import has_fresh_gradient, is_dense, is_initialized, set_fresh_gradient


class Trainer(mx.gluon.Trainer):
    """A Gluon Trainer whose gradients are the mean of all ranks'.

    All ranks create it together, and take each `step` together, with the same `batch_size`: that of
    one rank, or 1 for a loss that is a mean. The parameters start as rank 0's, and those that are
    trained stay equal. BatchNorm's statistics are each rank's own. All parameters must be dense,
    and on one context.
    """

    def __init__(
        self, params: Any, optimizer: Any, optimizer_params: dict[str, Any] | None = None
    ) -> None:
        # Gluon would sort them by their generated names, which differ from process to process.
        params = list(params.values()) if hasattr(params, "values") else params
        super().__init__(params, optimizer, optimizer_params, kvstore=None)
        for parameter in self._params:
            if not is_dense(parameter) or len(self._contexts) != 1:
                raise ValueError(
                    f"Trainer: {parameter.name} must be dense and on one context. "
                    "For a table, use DistEmbedding"
                )
        self._not_broadcast = list(self._params)
        self._broadcast_new_parameters()

    def _broadcast_new_parameters(self) -> None:
        """A parameter whose shape is deferred can be broadcast only after a first pass."""
        if not self._not_broadcast:
            return
        ready = list(filter(is_initialized, self._not_broadcast))
        shapes = zlib.crc32(str([(x.shape, np.dtype(x.dtype).name) for x in ready]).encode())
        world().barrier(f"sharing {len(ready)} parameters, whose shapes hash to {shapes}")
        for parameter in ready:
            values = parameter.data().asnumpy()
            world().broadcast(values)
            parameter.data()[:] = values
            self._not_broadcast.remove(parameter)

    def _allreduce_grads(self) -> None:
        ranks = world()
        if ranks.size == 1:
            return
        self._broadcast_new_parameters()
        trained = [parameter for parameter in self._params if parameter.grad_req != "null"]
        # A parameter that a rank's batch did not use has a stale gradient there, which counts as 0.
        is_fresh = [has_fresh_gradient(parameter.data()) for parameter in trained]
        parts = [
            view_of(x.grad()).ravel() if fresh else np.zeros(x.grad().size, np.float32)
            for x, fresh in zip(trained, is_fresh, strict=True)
        ]
        dtype = np.result_type(np.float32, *(parameter.dtype for parameter in trained))
        sums = np.concatenate([*parts, is_fresh], dtype=dtype)
        ranks.barrier(f"a step of {len(sums)} {dtype} gradients")
        ranks.allreduce(sums)
        *means, uses = np.split(sums / ranks.size, np.cumsum(list(map(len, parts)), dtype=int))
        for parameter, mean, use in zip(trained, means, uses, strict=True):
            parameter.grad()[:] = mean.reshape(parameter.shape)
            set_fresh_gradient(parameter.data(), bool(use))
