import os

import numpy as np
import pytest
from mxdgl.io._ogb.torch_file import read_torch_file

from files.ogb_folders import Storage, Tensor, torch_save

pytestmark = pytest.mark.parametrize("legacy", [False, True], ids=["zip", "legacy"])


def read(folder, data):
    (folder / "train.pt").write_bytes(data)
    return read_torch_file(folder / "train.pt")


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_arrays(tmp_path, legacy, protocol):
    content = {
        "columns": np.arange(200, 206).reshape(2, 3).T,
        "swapped": np.array([1.5], ">f4"),
        "empty": np.zeros((0, 2), np.int64),
        "scalar": np.int64(7),
        "text": np.array(["drug", "protein"]),
    }
    np.testing.assert_equal(read(tmp_path, torch_save(content, legacy, protocol)), content)


def test_tensors_are_views_of_their_storages(tmp_path, legacy):
    shared = Storage(range(6))
    tensors = [Tensor(shared, 0, (3, 2), (1, 3)), Tensor(shared, 4, (2,), (1,))]
    found = read(tmp_path, torch_save([*tensors, Tensor(Storage([9]), 0, (), ())], legacy))
    assert [x.tolist() for x in found] == [[[0, 3], [1, 4], [2, 5]], [4, 5], 9]


def test_nothing_in_the_file_is_run(tmp_path, legacy):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(ValueError, match=r"train\.pt .* asks for posix\.mkdir"):
        read(tmp_path, torch_save({"edge": MakesFolder()}, legacy))
    assert not (tmp_path / "made").exists()


def test_damaged_files_are_named(tmp_path, legacy):
    for data in [
        torch_save(Tensor(Storage(range(4)), 0, (4,), (1,)), legacy)[:-8],
        torch_save(Tensor(Storage(range(4)), 1, (4,), (1,)), legacy),
        torch_save(Tensor(Storage([]), 0, (4,), (1,)), legacy),
        torch_save(np.array([None]), legacy),
        b"",
    ]:
        with pytest.raises(ValueError, match=r"train\.pt is cut short, damaged or not"):
            read(tmp_path, data)
