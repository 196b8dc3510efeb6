"""The shapes and first values of Gluon parameters, where Gluon's own rules fail for a layer."""

import mxnet as mx
from mxdgl._mxnet.arrays import Tensor, shape_of


def unknown_size() -> int:
    """The length that stands for an axis to be inferred, which depends on the np_shape mode."""
    return -1 if mx.is_np_shape() else 0


def value_for(parameter: mx.gluon.Parameter | None, data: Tensor) -> Tensor | None:
    """What Gluon would pass to a dense layer that is called on `data`, for its parent to use.

    Like all that mxdgl's layers compute on, it is a legacy array.
    """
    if parameter is None:
        return None
    if isinstance(data, mx.sym.Symbol):
        return parameter.var().as_nd_ndarray()
    if parameter._deferred_init:
        parameter.shape = (parameter.shape[0], shape_of(data)[-1])
        parameter._finish_deferred_init()
    return parameter.data(data.ctx).as_nd_ndarray()


def with_bias(dense: mx.gluon.nn.Dense) -> mx.gluon.nn.Dense:
    """Another Dense layer, of the same weight and with a bias."""
    (units, in_units), prefix = dense.weight.shape, dense.weight.name.removesuffix("weight")
    (shared := mx.gluon.ParameterDict(prefix)).update(dense.params)
    options = {"in_units": in_units, "weight_initializer": dense.weight.init}
    return mx.gluon.nn.Dense(units, flatten=False, prefix=prefix, params=shared, **options)


def drop_bias(dense: mx.gluon.nn.Dense) -> None:
    del dense.params._params[dense.bias.name], dense._reg_params["bias"]
    vars(dense)["bias"] = None


def tie_width(stack: Tensor, feat: Tensor, num_matrices: int, out_feats: int) -> Tensor:
    """A stack of matrices plus zeros as wide as `feat`. Only a built-in can infer its shape."""
    row = mx.sym.expand_dims(mx.sym.zeros_like(mx.sym.slice_axis(feat, axis=0, begin=0, end=1)), 2)
    return stack + mx.sym.broadcast_axis(row, axis=(0, 2), size=(num_matrices, out_feats))


class StackedXavier(mx.init.Initializer):
    """Xavier's rule for each matrix of a stack, which `mx.init.Xavier` takes for a convolution."""

    def _init_weight(self, _: str, array: mx.nd.NDArray) -> None:
        limit = (6 / sum(array.shape[-2:])) ** 0.5
        mx.nd.random.uniform(-limit, limit, out=array.as_nd_ndarray())


mx.init.register(StackedXavier)
