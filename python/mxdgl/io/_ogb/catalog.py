"""The published data sets. OGB keeps these facts in its package, and not in their folders."""

from dataclasses import dataclass

from mxdgl.io._ogb.folder import Folder, require_csv

_FEATURES = {"node-feat", "edge-feat"}


@dataclass(frozen=True)
class Published:
    name: str
    """The start of the name of the folder that OGB's loader makes."""
    zip_names: str
    """The names that the folder has in the downloads."""
    scheme: str
    tables: str
    """The optional CSV files that it has."""
    stores_one_direction: bool

    @property
    def task(self) -> str:
        return {"ogbg": "graph", "ogbn": "node", "ogbl": "link"}[self.name[:4]]


MOLECULES = Published(
    "ogbg_mol",
    "bace bbbp chembl clintox esol freesolv hiv lipophilicity muv pcba sider tox21 toxcast",
    "scaffold",
    "node-feat edge-feat",
    True,
)
CODE = Published(
    "ogbg_code2",
    "code2",
    "project",
    "node-feat node_is_attributed node_dfs_order node_depth",
    False,
)
# The binary ones, papers100M and vessel, need no entry, because that form stores every edge.
_CATALOG = [
    MOLECULES,
    CODE,
    Published("ogbg_ppa", "ogbg_ppi_medium", "species", "edge-feat", True),
    Published("ogbn_arxiv", "arxiv", "time", "node-feat node_year", False),
    Published("ogbn_products", "products", "sales_ranking", "node-feat", True),
    Published("ogbn_proteins", "proteins", "species", "edge-feat", True),
    Published("ogbl_citation2", "citation-v2", "time", "node-feat node_year", False),
    Published("ogbl_collab", "collab", "time", "node-feat edge_weight edge_year", True),
    Published("ogbl_ddi", "ddi", "target", "", True),
    Published("ogbl_ppa", "ppassoc", "throughput", "node-feat", True),
    Published("ogbl_wikikg2", "wikikg-v2", "time", "edge_reltype", False),
]


def identify(folder: Folder) -> Published | None:
    """The data set that has the folder's name, or else its split scheme and its files."""
    if folder.is_binary:
        return None
    name = folder.path.absolute().name.lower()
    candidates = [entry for entry in _CATALOG if entry.task == folder.task]
    for entry in candidates:
        # A name such as "products" alone could be that of a user's own data.
        is_download = name in entry.zip_names.split() and entry.scheme in folder.schemes
        if is_download or name.replace("-", "_").startswith(entry.name):
            for table in entry.tables.split():
                require_csv(folder.raw, table)
            return entry
    for entry in candidates:
        tables = set(entry.tables.split())
        has_same_files = tables <= folder.tables and tables >= folder.tables & _FEATURES
        if has_same_files and entry.scheme in folder.schemes:
            return entry
    return None
