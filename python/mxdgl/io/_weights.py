"""A column of numbers, with a decimal point or a decimal comma."""

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._table import Table

_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{0}\d{{3}})+(?:{1}\d*)?"


def read_weights(table: Table, column: int, decimal: str | None) -> NumpyArray:
    import pandas as pd

    cells = table.cells(column)
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', got {decimal!r}")
    if cells.dtype.kind in "if" and (decimal != "," or cells.dtype.kind == "i"):
        ids, values = np.arange(len(cells)), cells.to_numpy(float)
    else:
        ids, distinct = pd.factorize(cells.astype(str))
        texts = pd.Series(distinct, dtype=object).str.strip().str.replace("\u2212", "-")
        texts = texts.str.replace(r"(?<=\d)[ '\u202f\u2019](?=\d{3}(?!\d))", "", regex=True)
        has_comma = texts.str.contains(",", regex=False)
        if decimal is None and has_comma.any():
            could_group = texts.str.fullmatch(_GROUPED.format(",", r"\."))
            is_clear = ~could_group | texts.str.contains(r",.*[,.]")
            if not (is_clear & has_comma).any():
                first = has_comma.to_numpy(bool)[ids].argmax()
                table.fail(
                    first,
                    f"the comma in {texts[ids[first]]!r} may mark decimals or thousands. "
                    "Give decimal=',' or decimal='.'",
                )
            decimal = "." if could_group[has_comma].all() else ","
        point, group = (",", r"\.") if decimal == "," else (r"\.", ",")
        texts = texts.mask(
            texts.str.fullmatch(_GROUPED.format(group, point)),
            texts.str.replace(group, "", regex=True),
        )
        values = np.array(
            [_to_float(text.replace(",", ".") if decimal == "," else text) for text in texts]
        )
    weights = values[ids]
    if not np.isfinite(weights).all():
        row = np.isfinite(weights).argmin()
        table.fail(
            row,
            f"the weight {str(cells.iloc[row])!r} is not a finite number. "
            "Give weight=False to read none, or weight= another column",
        )
    return weights


def _to_float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
