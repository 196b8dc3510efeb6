"""MXNet does not tell an extension whether to write, add to or skip a gradient.

So no differentiable input goes straight to its gradient. Most pass through a built-in, their
identity guard, whose backward pass does the adding. That would copy a symbol's variable, which
instead gets a second consumer, so that a built-in sums its gradients. An attribute names the
constants.
"""

import contextlib
import contextvars
import ctypes
import itertools
from collections.abc import Iterator

import mxnet as mx
from mxdgl._mxnet import in_place_sums, symbols
from mxdgl._mxnet.arrays import Tensor
from mxnet.base import _LIB, SymbolHandle

IDENTITY_GUARD_MARK = "__mxdgl_use__"

_uses = itertools.count()
_is_guarding = contextvars.ContextVar("is_guarding", default=True)
_is_single_pass = contextvars.ContextVar("is_single_pass", default=False)


@contextlib.contextmanager
def without_identity_guards() -> Iterator[None]:
    """Leaves the identity guards out of a symbol. Each may copy its array and the gradient.

    The symbol must use no array eight times, and its inputs must never have grad_req='add'.
    """
    token = _is_guarding.set(False)
    try:
        yield
    finally:
        _is_guarding.reset(token)


@contextlib.contextmanager
def single_pass() -> Iterator[None]:
    """Promises that what is recorded inside gets one backward pass, so no gradients add up."""
    token = _is_single_pass.set(True)
    try:
        yield
    finally:
        _is_single_pass.reset(token)


def is_single_pass() -> bool:
    return _is_single_pass.get()


def identity_guard(data: Tensor) -> Tensor:
    """`data`, such that MXNet never asks its consumer to add to an existing gradient."""
    if not _is_guarding.get():
        return data
    if isinstance(data, mx.sym.Symbol):
        # Identical nodes would be merged, and MXNet accumulates in place from 8 consumers on.
        unique = {IDENTITY_GUARD_MARK: next(_uses)}
        if data.attr("op_name") in ("_copy", "Dropout"):
            # Binding for inference removes identities, and fails on two in a row.
            return symbols.builtin("_mul_scalar", data, scalar=1, **unique)
        return mx.sym.identity(data.as_nd_ndarray(), **unique)
    # Imperatively, only a leaf can have grad_req='add', but elemwise_add hands its result's
    # gradient straight on to its inputs. The view copies nothing.
    may_add = data.grad is not None or (
        (producer := _producer_of(data)) is not None and producer.attr("op_name") == "elemwise_add"
    )
    return data.reshape(data.shape) if may_add and data.stype == "default" and data.size else data


def is_data_variable(data: Tensor) -> bool:
    """Whether `data` is a symbol's variable, and no parameter of Gluon's."""
    return (
        isinstance(data, mx.sym.Symbol)
        and data.attr("op_name") == "null"
        and not _has_parameters(data)
    )


def variable_guard(data: Tensor) -> mx.sym.Symbol | None:
    """The second consumer that takes the place of an identity guard, if that would copy `data`."""
    if not (is_data_variable(data) and in_place_sums.ARE_OFF and _is_guarding.get()):
        return None
    name, texts = symbols.scoped_name(None, "guard"), symbols.scoped_attributes(None)
    return symbols.create("_contrib_mxdgl_gradient_guard", [data], texts, name)


def may_be_unwanted(data: Tensor) -> bool:
    """Whether a symbol's gradient may turn out to be unneeded.

    That is so if it is not a constant, and depends on no parameter. A wrong guess costs only time.
    """
    return isinstance(data, mx.sym.Symbol) and not is_constant(data) and not _has_parameters(data)


def _has_parameters(symbol: mx.sym.Symbol) -> bool:
    return any("__lr_mult__" in attributes for attributes in symbol.attr_dict().values())


def needs_blocking(data: Tensor, is_graph: bool) -> bool:
    """Whether the zero gradient of a graph or of ids has to come from the built-in BlockGrad.

    Our operator's zero gradient would overwrite an accumulated one, and for a graph has the wrong
    storage type. A symbol does not show whether its gradient is wanted, so ids are always blocked
    there, but graphs never, since that copies them. A dropout seed has no inputs, and needs no
    blocking.
    """
    if isinstance(data, mx.sym.Symbol):
        return not is_graph and bool(data.list_inputs())
    return data.grad is not None


def is_constant(data: Tensor) -> bool:
    """Whether no gradient can be wanted for `data`. When in doubt, False."""
    if isinstance(data, mx.sym.Symbol):
        return bool(data.attr("op_name") == "BlockGrad")
    producer = _producer_of(data)
    # Autograd gives this name to an array without history that a recorded operator has read.
    return producer is None or producer.name.startswith("null")


def _producer_of(array: mx.nd.NDArray) -> mx.sym.Symbol | None:
    """The array's node in autograd's record, if it has one."""
    handle = SymbolHandle()
    is_recorded = _LIB.MXAutogradGetSymbol(array.handle, ctypes.byref(handle)) == 0
    return mx.sym.Symbol(handle) if is_recorded else None
