from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.invoke import Operator
from mxdgl._mxnet.symbols import note_of, with_note
from mxdgl.ops._fusion import Dropped, TakesDropout

_DROPOUT = Operator("_contrib_mxdgl_dropout")


def dropout(
    data: Tensor,
    p: float = 0.5,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """In training mode, zeroes each element with probability `p` and scales the rest up to match.

    Unlike MXNet's `Dropout`, it stores no mask, and its draws do not depend on the thread count.
    In a symbol, it is fused with a `linear` or `bias_activation` before it, or a `linear` after it.
    """
    if p and name is None and attr is None and (producer := note_of(data, TakesDropout)):
        return producer.with_dropout(p)
    seed = dropout_seed_input(data, p)
    result = _DROPOUT({"data": data} | seed, {"dropout": p}, name, attr, out)
    return with_note(result, Dropped(data, p, *seed.values())) if p else result
