"""Files that a release wrote, which every later version must open. Add to them; never replace."""

import pickle
from pathlib import Path

import mxdgl
import mxnet as mx
import pytest

from support.arrays import parts
from support.checks import assert_close
from support.layers import leaves
from support.modes import as_lists, import_exported
from support.sampling import contents

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("arrays", sorted(STORED.glob("*/*.arrays")), ids=lambda path: path.stem)
def test_an_exported_model_gives_its_old_results(arrays):
    saved = mx.nd.load(str(arrays))
    inputs, expected = (
        [saved[key] for key in sorted(saved) if key.startswith(kind)]
        for kind in ("input", "output")
    )
    outputs = leaves(import_exported(arrays.with_suffix(""), len(inputs))(*inputs))
    for actual, wanted in zip(outputs, expected, strict=True):
        if wanted.stype == "default" and wanted.dtype.__name__ == "float32":
            assert_close(actual, wanted.asnumpy())
        else:
            assert as_lists(actual) == as_lists(wanted)


def test_a_pickled_graph():
    graph = pickle.loads((STORED / "0.1.0/graph.pickle").read_bytes())
    assert type(graph) is mxdgl.Graph and parts(graph) == [[0, 0, 2, 3], [1, 0, 2], [0, 1, 2]]
    assert graph.batch_num_nodes().asnumpy().tolist() == [2, 1]


def test_a_pickle_from_a_later_version_says_so():
    function, (_, *fields) = mxdgl.from_edges([0], [0]).__reduce__()
    with pytest.raises(ValueError, match="format 2; upgrade mxdgl"):
        function(2, *fields)


def test_a_pickled_block():
    block = pickle.loads((STORED / "0.1.0/block.pickle").read_bytes())
    assert contents(block) == [[0, 2], [1, 2], [0, 1], [3, 1, 2], [3], [15, 16]]
