"""Runs a function of arrays in each way that MXNet can run it."""

import tempfile

import mxnet as mx
import numpy as np

from support.arrays import array, parts

FLAGS = {
    "hybridized": {"inline_limit": 0},
    "inlined": {"inline_limit": 1000},
    "static_alloc": {"static_alloc": True},
    "static_shape": {"static_alloc": True, "static_shape": True},
}
MODES = ("imperative", *FLAGS, "imported", "bind")


class Lambda(mx.gluon.HybridBlock):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def hybrid_forward(self, F, *inputs):
        return self.function(F, *inputs)


def import_exported(prefix, num_inputs):
    names = [f"data{i}" for i in range(num_inputs)] if num_inputs > 1 else ["data"]
    symbol, params = f"{prefix}-symbol.json", f"{prefix}-0000.params"
    return mx.gluon.SymbolBlock.imports(symbol, names, params)


def _block(mode, function, inputs):
    block = Lambda(function)
    block.hybridize(mode != "imperative", **FLAGS.get(mode, {}))
    if mode != "imported":
        return block
    block(*inputs)
    with tempfile.TemporaryDirectory() as folder:
        block.export(f"{folder}/model")
        return import_exported(f"{folder}/model", len(inputs))


def _bind(function, inputs, **options):
    result = function(mx.sym, *(mx.sym.var(f"data{i}") for i in range(len(inputs))))
    symbol = mx.sym.Group(result) if isinstance(result, list) else result
    return symbol.bind(mx.cpu(), {f"data{i}": x for i, x in enumerate(inputs)}, **options)


def as_lists(outputs):
    """For each output, a dense array's values or a graph's three arrays."""
    outputs = outputs if isinstance(outputs, list) else [outputs]
    return [parts(x) if x.stype == "csr" else x.asnumpy().tolist() for x in outputs]


def forward(mode, function, inputs):
    if mode == "bind":
        outputs = _bind(function, inputs).forward()
    else:
        outputs = _block(mode, function, inputs)(*inputs)
    return as_lists(outputs)


def backward(function, inputs, upstream=None, mode="imperative", grad_req="write", passes=1):
    """The output, and the gradient of each input that is given as a NumPy array.

    `grad_req` is one for all, or a list. Gradients start at 1, so that writing and adding differ.
    """
    wanted = [i for i, x in enumerate(inputs) if isinstance(x, np.ndarray)]
    requests = dict(zip(wanted, np.broadcast_to(grad_req, len(wanted)).tolist(), strict=True))
    inputs = [array(x) if i in wanted else x for i, x in enumerate(inputs)]
    gradients = {i: array(np.ones_like(inputs[i].asnumpy())) for i in wanted}

    if mode == "bind":
        executor = _bind(
            function,
            inputs,
            args_grad={f"data{i}": x for i, x in gradients.items()},
            grad_req={f"data{i}": request for i, request in requests.items()},
        )
    else:
        block = _block(mode, function, inputs)
        mx.autograd.mark_variables(
            [inputs[i] for i in wanted], list(gradients.values()), list(requests.values())
        )
        with mx.autograd.record():
            output = block(*inputs)
    for _ in range(passes):
        if mode == "bind":
            output = executor.forward(is_train=True)[0]
        result = output.asnumpy()
        head = array(np.ones_like(result) if upstream is None else upstream, result.dtype)
        executor.backward(head) if mode == "bind" else output.backward(head, retain_graph=True)
    return result, [x.asnumpy() for x in gradients.values()]
