"""Loads what a reader was given, and opens it as a table."""

import io
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from mxdgl._storage import FilePath
from mxdgl.io._formats.detect import Format, detect_format, is_parquet, refuse_binary_formats
from mxdgl.io._formats.extras import require
from mxdgl.io._formats.ntriples import read_ntriples
from mxdgl.io._formats.openke import open_id_triples
from mxdgl.io._tables import (
    DelimitedTable,
    FrameTable,
    Table,
    TableSchema,
    TextOptions,
    read_bytes,
    to_text,
)

if TYPE_CHECKING:
    import pandas as pd

Input: TypeAlias = "FilePath | pd.DataFrame"


@dataclass(frozen=True)
class Source:
    path: FilePath
    """What messages call it."""
    format: Format
    text: bytes = b""
    frame: Any = None

    def refuse_options(self, options: TextOptions) -> None:
        """Fails if an option for delimited text is given, which would have no effect."""
        if given := [x for x, value in vars(options).items() if value != getattr(TextOptions, x)]:
            raise ValueError(
                f"{self.path}: {given[0]}= is for delimited text, not for {self.format.value}"
            )


def load(path: Input, encoding: str | None) -> Source:
    import pandas as pd

    if isinstance(path, pd.DataFrame):
        return Source("the DataFrame", Format.FRAME, frame=path)
    if not isinstance(path, str | PathLike):
        raise TypeError(
            f"a table must be a file's path or a pandas DataFrame, got {type(path).__name__}"
        )
    if Path(path).is_dir():
        raise IsADirectoryError(
            f"{path} is a folder, but one file is needed. "
            "For a folder of Parquet files, pass the result of pandas.read_parquet"
        )
    data = read_bytes(path)
    if is_parquet(data):
        return Source(path, Format.PARQUET, frame=_read_parquet(path, data))
    refuse_binary_formats(path, data)
    text = to_text(path, data, encoding)
    return Source(path, detect_format(path, text), text)


def open_table(source: Source, schema: TableSchema, options: TextOptions) -> Table:
    if source.format is Format.TEXT:
        return DelimitedTable(source.path, source.text, schema, options)
    if source.format is Format.SIF:
        return _open_sif(source, schema, options)
    if source.format is Format.OPENKE:
        return open_id_triples(source.path, source.text, schema)
    if source.format is Format.N_TRIPLES:
        source.refuse_options(replace(options, delimiter=None))  # Its terms do lie between spaces.
        frame, lines = read_ntriples(source.path, source.text)
        return FrameTable(source.path, frame, schema, lambda i: f"{source.path}, line {lines[i]}")
    if source.frame is None:
        raise ValueError(f"{source.path} is {source.format.value}, which read_edges takes")
    source.refuse_options(options)
    return FrameTable(source.path, source.frame, schema)


def _open_sif(source: Source, schema: TableSchema, options: TextOptions) -> Table:
    """A line of SIF is a source, a relation and any number of targets."""
    refusal = ValueError(
        f"{source.path} is {source.format.value}. It is read only by read_triples or with "
        "target=2, and only if each line has one target"
    )
    if schema.is_guessed and len(schema.roles) != 3:
        raise refusal
    table = DelimitedTable(source.path, source.text, schema, options)
    if table.width > 3:
        raise refusal
    return table


def _read_parquet(path: FilePath, data: bytes) -> Any:
    arrow, parquet = require("pyarrow", path), require("pyarrow.parquet", path)
    try:
        # Integers beside a null would otherwise be rounded to floats.
        return parquet.ParquetFile(io.BytesIO(data)).read().to_pandas(integer_object_nulls=True)
    except (arrow.ArrowException, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from error
