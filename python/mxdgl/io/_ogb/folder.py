"""Finds an OGB folder, its task, its files and its split schemes."""

from pathlib import Path

from mxdgl._storage import FilePath

_CSV_SUFFIXES = (".csv.gz", ".csv")
_TYPED_FILES = ("triplet-type-list.csv.gz", "triplet-type-list.csv", "edge_index_dict.npz")


class Folder:
    def __init__(self, given: FilePath) -> None:
        self.path = _find_root(Path(given).expanduser())
        self.raw = self.path / "raw"
        if any((self.raw / name).exists() for name in _TYPED_FILES):
            raise ValueError(
                f"{self.path} has several types of nodes and edges, as ogbn-mag and ogbl-biokg "
                "do. read_ogb reads only data sets with one type of node"
            )
        self.is_binary = (self.raw / "data.npz").exists()
        self.schemes = [path.name for path in _subfolders(self.path / "split")]
        self.tables = {
            path.name.removesuffix(suffix)
            for suffix in _CSV_SUFFIXES
            for path in self.raw.glob(f"*{suffix}")
        }
        """The names of the CSV files in raw/, without their suffixes."""
        labelled = (task for task in ("graph", "node") if self.label_file(task))
        self.task = next(labelled, "link")

    def label_file(self, task: str) -> Path | None:
        binary = self.raw / f"{task}-label.npz"
        return binary if binary.exists() else find_csv(self.raw, f"{task}-label")

    def split_folder(self, scheme: str | None, standard: str | None) -> Path:
        """The folder of `scheme`, or else of the only scheme, or else of the standard one."""
        parent, listed = self.path / "split", ", ".join(map(repr, self.schemes))
        if not self.schemes:
            raise FileNotFoundError(f"{parent} must hold a folder with a split, such as 'scaffold'")
        if scheme is None:
            scheme = self.schemes[0] if len(self.schemes) == 1 else standard
            if scheme not in self.schemes:
                raise ValueError(f"{parent} has several schemes. Give split=, one of {listed}")
        if scheme not in self.schemes:
            raise ValueError(f"split must be one of {listed} in {parent}, got {scheme!r}")
        return parent / scheme


def find_csv(folder: Path, name: str) -> Path | None:
    paths = (folder / f"{name}{suffix}" for suffix in _CSV_SUFFIXES)
    return next(filter(Path.is_file, paths), None)


def require_csv(folder: Path, name: str) -> Path:
    if path := find_csv(folder, name):
        return path
    raise FileNotFoundError(f"{folder} has neither {name}.csv.gz nor {name}.csv")


def _find_root(given: Path) -> Path:
    if given.is_file():
        advice = ". Unzip it first" if given.suffix == ".zip" else ""
        raise NotADirectoryError(f"{given} must be the folder that holds raw/ and split/{advice}")
    if not given.is_dir():
        raise FileNotFoundError(f"the folder {given} does not exist")
    if (given / "raw").is_dir():
        return given
    if given.absolute().name == "raw":
        return given.absolute().parent
    inside = [path for path in _subfolders(given) if (path / "raw").is_dir()]
    if not inside:
        raise FileNotFoundError(f"{given} is not an OGB folder, which holds raw/ and split/")
    if len(inside) > 1:
        names = ", ".join(path.name for path in inside)
        raise ValueError(f"{given} holds several data sets. Give the folder of one: {names}")
    return inside[0]


def _subfolders(folder: Path) -> list[Path]:
    """Leaves out what tools add, such as .ipynb_checkpoints and __MACOSX."""
    return sorted(x for x in folder.glob("*") if x.is_dir() and not x.name.startswith((".", "__")))
