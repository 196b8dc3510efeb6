"""Archives on disk, and tables of rows in host memory."""

from mxdgl._storage.archive import Archive
from mxdgl._storage.archive_writer import write_archive
from mxdgl._storage.paths import FilePath, replacing
from mxdgl._storage.rows import OptimizerKind, UpdateRule, read_rows, state_width, update_rows
from mxdgl._storage.tables import (
    InitFunction,
    ShardedTable,
    Table,
    cast_exactly,
    initial_rows,
    row_blocks,
)
from mxdgl._storage.top_k import TopK
