"""All that training changes in a Gluon Trainer, as plain values and NDArrays.

Gluon's own `save_states` uses pickle, and orders parameters by generated names, which can differ
from run to run.
"""

import copy
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import mxnet as mx
import numpy as np
from mxnet.gluon import Parameter, Trainer
from mxnet.lr_scheduler import LRScheduler

State: TypeAlias = dict[str, Any]
Paths: TypeAlias = Mapping[Parameter, Sequence[str]]
"""For the parameters of a checkpoint's blocks, the attributes that lead to each."""

_PARAMETER_SETTINGS = ("lr_mult", "wd_mult", "grad_req")
# Attributes of an optimiser that depend on the process or the parameters, or are saved separately.
_NOT_SETTINGS = {
    *("aggregate_num", "allow_np_array", "idx2name", "lr_mult", "param_dict", "sym_info"),
    *("wd_mult", "lr_scheduler", "_all_index_update_counts", "_index_update_count"),
}


def read_state(trainer: Trainer, paths: Paths) -> State:
    optimizer, schedulers = trainer.optimizer, _schedulers(trainer)
    states, tables = _updaters(trainer)[0].states, _tables_by_parameter(trainer)
    return {
        "optimizer": type(optimizer).__name__,
        "settings": _settings(optimizer, _NOT_SETTINGS | tables.keys()),
        "schedulers": [type(x).__name__ for x in schedulers],
        "scheduler_settings": list(map(_settings, schedulers)),
        "loss_scaler": _settings(getattr(trainer, "_amp_loss_scaler", None)),
        "scale": trainer._scale,
        "parameters": [
            {
                "paths": list(paths.get(parameter, ())),
                "layout": _layout(parameter),
                "settings": {name: getattr(parameter, name) for name in _PARAMETER_SETTINGS},
                "entries": {name: table[i] for name, table in tables.items() if i in table},
                "count": optimizer._index_update_count.get(i),
            }
            | ({"state": states[i]} if i in states else {})
            for i, parameter in _in_order_of_creation(trainer)
        ],
    }


def match_state(trainer: Trainer, state: State, paths: Paths, what: str) -> State:
    """`state` with its parameters in the trainer's order. It fails unless they fit.

    Parameters are matched by their paths, and those without any by their order of creation.
    """
    saved = dict(enumerate(state["parameters"]))
    has = f"{type(trainer.optimizer).__name__} for {len(trainer._params)} parameters"
    if (got := f"{state['optimizer']} for {len(saved)} parameters") != has:
        raise ValueError(f"{what} must be {has}, got {got}")
    places = {path: place for place, record in saved.items() for path in record["paths"]}
    records = {}
    for i, parameter in enumerate(trainer._params):
        found = [places[path] for path in paths.get(parameter, ()) if places.get(path) in saved]
        if found:
            records[i] = saved.pop(found[0])
    others = [i for i, _ in _in_order_of_creation(trainer) if i not in records]
    records.update(zip(others, saved.values(), strict=True))
    for i, parameter in enumerate(trainer._params):
        if _layout(parameter) != records[i]["layout"]:
            raise ValueError(
                f"{what} must be for {parameter.name}, {_layout(parameter)}, "
                f"got {records[i]['layout']}"
            )
    matched = state | {"parameters": [records[i] for i in range(len(records))]}
    if state["schedulers"] != [type(x).__name__ for x in _schedulers(trainer)]:
        warnings.warn(f"{what} had another lr_scheduler, so its rate is not restored", stacklevel=3)
        matched["scheduler_settings"] = []
        matched["settings"] = {name: x for name, x in state["settings"].items() if name != "lr"}
    return matched


def write_state(trainer: Trainer, state: State) -> None:
    """Restores a state that `match_state` has returned."""
    optimizer, records = trainer.optimizer, dict(enumerate(state["parameters"]))
    trainer._scale = state["scale"]
    for target, settings in (
        (optimizer, state["settings"]),
        *zip(_schedulers(trainer), state["scheduler_settings"], strict=False),
        (getattr(trainer, "_amp_loss_scaler", None), state["loss_scaler"]),
        *((trainer._params[i], record["settings"]) for i, record in records.items()),
    ):
        for name, value in settings.items() if target is not None else ():
            setattr(target, name, value)
    for name, table in _tables_by_parameter(trainer).items():
        table.clear()
        table.update({i: x["entries"][name] for i, x in records.items() if name in x["entries"]})

    counts = {i: x["count"] for i, x in records.items() if x["count"] is not None}
    devices = {0, *(ctx.device_id for ctx in trainer._contexts)}
    optimizer._all_index_update_counts = {device: dict(counts) for device in devices}
    optimizer._set_current_context(0)
    states = {i: record["state"] for i, record in records.items() if "state" in record}
    for i, updater in enumerate(_updaters(trainer)):
        updater.states = copy.deepcopy(states) if i else states
        updater.states_synced = dict.fromkeys(states, False)  # Gluon then moves the states.


def state_by_position(trainer: Trainer, counts: Any, what: str) -> State:
    """A state to be filled from a file of format 1, which knew parameters only by position.

    It has the trainer's settings, the file's counts of updates, and new arrays.
    """
    if type(trainer) is Trainer and _order_depends_on_counters(trainer):
        warnings.warn(
            f"{what} is in format 1, whose states reach the right parameters only if Gluon has "
            "named them as in the run that saved it. Load it in a new process, and save it again",
            stacklevel=3,
        )
    state, (num_update, each) = read_state(trainer, {}), counts
    order = [i for i, _ in _in_order_of_creation(trainer)]
    records = [record for _, record in sorted(zip(order, state["parameters"], strict=True))]
    for i, (record, parameter) in enumerate(zip(records, trainer._params, strict=True)):
        record["count"] = dict(each).get(i)
        if parameter.grad_req != "null":
            weight = parameter.list_data()[0]
            record["state"] = trainer.optimizer.create_state_multi_precision(i, weight)
    state["settings"]["num_update"] = num_update
    return state | {"parameters": records}


def _in_order_of_creation(trainer: Trainer) -> list[tuple[int, Parameter]]:
    """The parameters with `dense6` before `dense10`, wherever Gluon's name counters started."""

    def key(item: tuple[int, Parameter]) -> list[str | int]:
        parts = re.split(r"([0-9]+)", item[1].name)
        return [int(part) if i % 2 else part for i, part in enumerate(parts)]

    return sorted(enumerate(trainer._params), key=key)


def _order_depends_on_counters(trainer: Trainer) -> bool:
    """Whether the names would sort differently if Gluon's counters had started elsewhere."""
    names = [parameter.name for _, parameter in _in_order_of_creation(trainer)]
    return names != sorted(names)


def _layout(parameter: Parameter) -> str:
    data = parameter.list_data()[0]
    return f"{np.dtype(data.dtype)} of shape {data.shape}"


def _updaters(trainer: Trainer) -> list[Any]:
    if not trainer._kv_initialized:
        trainer._init_kvstore()
    if not trainer._update_on_kvstore:
        return trainer._updaters
    if trainer._distributed:
        raise ValueError("a checkpoint cannot hold a Trainer whose states are on parameter servers")
    return [trainer._kvstore._updater]


def _schedulers(trainer: Trainer) -> list[Any]:
    """The trainer's scheduler and those that it wraps, directly or in lists and dicts."""
    found: dict[int, Any] = {}

    def search(x: Any) -> None:
        if isinstance(x, dict | list | tuple):
            for item in x.values() if isinstance(x, dict) else x:
                search(item)
        elif x is not None and (isinstance(x, LRScheduler) or not found) and id(x) not in found:
            found[id(x)] = x  # The outermost may be any callable.
            search(getattr(x, "__dict__", None))

    search(trainer.optimizer.lr_scheduler)
    return list(found.values())


def _tables_by_parameter(trainer: Trainer) -> dict[str, dict[int, Any]]:
    """What an optimiser keeps for each parameter beside its state, as LBSGD does."""
    return {
        name: value
        for name, value in vars(trainer.optimizer).items()
        if name not in _NOT_SETTINGS
        and isinstance(value, dict)
        and all(key in range(len(trainer._params)) for key in value)
    }


def _settings(owner: object, left_out: Any = ()) -> State:
    """The attributes of `owner` that are plain data. The program itself recreates the others."""

    def is_value(x: object) -> bool:
        if isinstance(x, dict | list | tuple):
            return all(map(is_value, x.items() if isinstance(x, dict) else x))
        return x is None or isinstance(x, str | int | float | np.generic | mx.nd.NDArray)

    attributes = getattr(owner, "__dict__", {})
    return {name: x for name, x in attributes.items() if name not in left_out and is_value(x)}
