"""What Gluon keeps to itself."""

from collections.abc import Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import shape_of

UpdateCounts = tuple[int, list[tuple[int, int]]]


def has_fresh_gradient(array: mx.nd.NDArray) -> bool:
    """Whether a backward pass has reached it since the last step."""
    return bool(array._fresh_grad)


def set_fresh_gradient(array: mx.nd.NDArray, is_fresh: bool) -> None:
    array._fresh_grad = is_fresh


def infer_parameter_shapes(block: mx.gluon.HybridBlock, args: Sequence[Any]) -> None:
    """Gluon's own asks each argument for its shape, which a large plain CSRNDArray refuses. It also
    gives up if any shape stays unknown, as those of results for each edge do.
    """
    inputs, outputs = block._get_graph(*args)
    arrays, used = zip(inputs, _leaves(args), strict=True), outputs.list_inputs()
    shapes = {symbol.name: shape_of(x) for symbol, x in arrays if symbol.name in used}
    argument_shapes, _, auxiliary_shapes = outputs.infer_shape_partial(**shapes)
    shapes.update(zip(outputs.list_arguments(), argument_shapes, strict=True))
    shapes.update(zip(outputs.list_auxiliary_states(), auxiliary_shapes, strict=True))
    for name, parameter in block.collect_params().items():
        if shapes.get(name):
            parameter.shape = shapes[name]


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _leaves(item)]
    return [] if value is None else [value]


def parameters_by_path(block: mx.gluon.Block) -> dict[str, mx.nd.NDArray]:
    """By the attributes that lead to them, since generated names differ from run to run."""
    return {key: x.data() for key, x in block._collect_params_with_prefix().items()}


def optimizer_states(trainer: mx.gluon.Trainer) -> dict[int, Any]:
    """Gluon's own save_states would pickle. It makes each state at the parameter's first step."""
    updater = trainer._updaters[0]
    for i, parameter in enumerate(trainer._params):
        if i not in updater.states and parameter.grad_req != "null":
            updater.states[i] = trainer.optimizer.create_state_multi_precision(i, parameter.data())
            updater.states_synced[i] = True
    return {i: state for i, state in updater.states.items() if state is not None}


def update_counts(trainer: mx.gluon.Trainer) -> UpdateCounts:
    """Adam's corrections and learning rate schedules follow from these."""
    return trainer.optimizer.num_update, list(trainer.optimizer._index_update_count.items())


def set_update_counts(trainer: mx.gluon.Trainer, counts: UpdateCounts) -> None:
    trainer.optimizer.num_update, each = counts
    trainer.optimizer._index_update_count.clear()
    trainer.optimizer._index_update_count.update(each)
