import mxdgl
import numpy as np

from support.arrays import hub_edges, parts, random_edges

LIKES, LIKED_BY, FOLLOWS = (
    ("user", "likes", "item"),
    ("item", "liked_by", "user"),
    ("user", "follows", "user"),
)


def lists(*arrays):
    return [x.asnumpy().tolist() for x in arrays]


def random_graph(num_nodes=300, num_edges=4000):
    src, dst = hub_edges(np.random.default_rng(0), num_nodes, num_edges)
    return mxdgl.from_edges(src, dst, num_nodes), src, dst


def shop():
    """30 users and 20 items. Edge i of liked_by is edge i of likes, reversed."""
    rng = np.random.default_rng(0)
    likes = mxdgl.from_edges(*random_edges(rng, 20, 30, 150), (30, 20))
    return {
        LIKES: likes,
        LIKED_BY: likes.reverse(),
        FOLLOWS: mxdgl.from_edges(*random_edges(rng, 30, 30, 90), 30),
    }


def check_block(block, parent):
    """Every edge of the block is the parent's edge that it claims to be."""
    src, dst = (ends.asnumpy() for ends in parent.edges())
    local_src, local_dst = (ends.asnumpy() for ends in block.edges())
    ids = block.parent_eids.asnumpy()
    assert (
        block.shape == (len(block.dst_nodes), len(block.src_nodes)) and len(ids) == block.num_edges
    )
    assert np.array_equal(block.src_nodes.asnumpy()[local_src], src[ids])
    assert np.array_equal(block.dst_nodes.asnumpy()[local_dst], dst[ids])


def contents(batch):
    """A batch as plain lists, for comparing."""
    if isinstance(batch, dict):
        return {key: contents(value) for key, value in batch.items()}
    if isinstance(batch, list | tuple):
        return list(map(contents, batch))
    if isinstance(batch, mxdgl.sampling.Block):
        return parts(batch) + lists(batch.src_nodes, batch.dst_nodes, batch.parent_eids)
    return parts(batch) if isinstance(batch, mxdgl.Graph) else batch.asnumpy().tolist()
