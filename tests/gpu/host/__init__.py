"""Takes MXNet's place: loads the plugin, and calls its operators on the CPU or a GPU."""

from gpu.host.devices import Cpu, Device, Gpu
from gpu.host.plugin import Call, Operator, OperatorError, Plugin
from gpu.host.tensors import Sparse, Tensor

__all__ = [
    "Call",
    "Cpu",
    "Device",
    "Gpu",
    "Operator",
    "OperatorError",
    "Plugin",
    "Sparse",
    "Tensor",
]
