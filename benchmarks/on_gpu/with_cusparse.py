"""cusparseSpMM at its best: int32 indices, each CSR algorithm, and a plan made beforehand."""

import ctypes
import re
import sys
from ctypes import byref, c_float, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

from graphs import Case
from on_gpu import Implementation

# From cusparse.h.
ALGORITHMS = {"cuSPARSE 1": 4, "cuSPARSE 2": 6, "cuSPARSE 3": 12}
INDEX_32I, BASE_ZERO, FLOAT32, ROW_MAJOR, NO_TRANSPOSE = 2, 0, 0, 2, 0


class _Product:
    def __init__(self, case: Case, features: NDArray[Any], algorithm: int) -> None:
        # PyTorch has loaded a copy that suits its CUDA.
        (path,) = set(re.findall(r"/\S*libcusparse\.so\S*", Path("/proc/self/maps").read_text()))
        self._library = ctypes.CDLL(path)
        self._tensors: list[Any] = []
        nodes, edges, width = map(c_int64, (case.num_nodes, len(case.src), features.shape[1]))
        structure = (self._keep(torch.tensor(x).int()) for x in (case.indptr, case.src))
        ones = self._keep(torch.ones(edges.value))
        matrix = self._create(
            "Csr", nodes, nodes, edges, *structure, ones, INDEX_32I, INDEX_32I, BASE_ZERO, FLOAT32
        )
        x, out = (
            self._create("DnMat", nodes, width, width, self._keep(array), FLOAT32, ROW_MAJOR)
            for array in (torch.tensor(features), torch.zeros(features.shape))
        )
        self._out = self._tensors[-1]
        scales = byref(c_float(1)), byref(c_float(0))
        self._arguments = [
            self._create(""),
            NO_TRANSPOSE,
            NO_TRANSPOSE,
            scales[0],
            matrix,
            x,
            scales[1],
            out,
            FLOAT32,
            algorithm,
        ]
        size = c_size_t()
        self._call("SpMM_bufferSize", *self._arguments, byref(size))
        self._arguments.append(self._keep(torch.empty(size.value + 1, dtype=torch.uint8)))
        self._call("SpMM_preprocess", *self._arguments)

    def run(self) -> None:
        self._call("SpMM", *self._arguments)
        torch.cuda.synchronize()

    def results(self) -> list[NDArray[Any]]:
        return [self._out.cpu().numpy()]

    def _keep(self, tensor: Any) -> c_void_p:
        self._tensors.append(tensor.cuda())
        return c_void_p(self._tensors[-1].data_ptr())

    def _create(self, kind: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self._call(f"Create{kind}", byref(handle), *arguments)
        return handle

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, f"cusparse{name}")(*arguments):
            raise RuntimeError(f"cusparse{name} failed with status {status}")


def prepare(case: Case, features: NDArray[Any]) -> dict[str, Implementation]:
    implementations = {}
    for name, algorithm in ALGORITHMS.items():
        try:
            product = _Product(case, features, algorithm)
        except RuntimeError as error:
            print(f"{name} is left out: {error}", file=sys.stderr)
            continue
        implementations[name] = Implementation(product.run, product.results)
    return implementations
