"""The jobs of every library whose operators have DGL's names, written once."""

from collections.abc import Callable
from functools import partial
from typing import Any

from graphs import HEADS, Case
from libraries import Timed

_INPUTS: dict[str, Callable[[Case], list[Any]]] = {
    "copy_u_sum": lambda case: [case.node_data()],
    "u_mul_e_sum": lambda case: [case.node_data(), case.edge_data(1)],
    "copy_u_max": lambda case: [case.node_data()],
    "u_dot_v": lambda case: [case.node_data(), case.node_data(seed=1)],
    "edge_softmax": lambda case: [case.edge_data(HEADS, 1)],
}


def operator_jobs(
    ops: Any,
    graph_of: Callable[[Case], Any],
    forward: Callable[..., Timed],
    with_gradients: Callable[..., Timed],
    backward: tuple[str, ...] = ("copy_u_sum", "u_mul_e_sum"),
) -> dict[str, Callable[[Case], Timed]]:
    """The jobs by name, for a module's `globals()`. Those in `backward` also get NAME_backward."""

    def job(name: str, has_gradients: bool, case: Case) -> Timed:
        function, inputs = partial(getattr(ops, name), graph_of(case)), _INPUTS[name](case)
        if has_gradients:
            return with_gradients(function, case.node_data(seed=2), *inputs)
        return forward(function, *inputs)

    jobs: dict[str, Callable[[Case], Timed]] = {x: partial(job, x, False) for x in _INPUTS}
    return jobs | {f"{name}_backward": partial(job, name, True) for name in backward}
