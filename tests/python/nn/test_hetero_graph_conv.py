import numpy as np
import pytest
from mxdgl import nn

from support.arrays import array
from support.checks import assert_close, raises
from support.layers import Sample, check_layer, randomize

FOLLOWS, PLAYS, SELLS = (
    ("user", "follows", "user"),
    ("user", "plays", "game"),
    ("shop", "sells", "game"),
)


class Flat(nn.HeteroGraphConv):
    """Takes its arrays one by one, as the shared checks need."""

    def __init__(self, aggregate):
        mods = {
            "follows": nn.GraphConv(0, 3),
            PLAYS: nn.SAGEConv(0, 3),
            "sells": nn.SAGEConv(0, 3, "pool"),
        }
        super().__init__(mods, aggregate)

    def __call__(self, follows, plays, sells, users, games, shops, weights):
        graphs = {FOLLOWS: follows, PLAYS: plays, SELLS: sells}
        features = {"user": users, "game": games, "shop": shops}
        results = super().__call__(graphs, features, {"follows": (weights,)})
        return results["user"], results["game"]


@pytest.mark.parametrize("aggregate", ["sum", "mean", "max", "min", "stack"])
@pytest.mark.parametrize("num_users, num_games", [(9, 6), (4, 2)])
def test_combines_its_layers_on_graphs_and_blocks(aggregate, num_users, num_games):
    follows, plays, sells = (
        Sample(num_users, 9),
        Sample(num_games, 9, seed=1),
        Sample(num_games, 3, 2),
    )
    users, games, shops = array(follows.x), array(Sample(num_src=6, width=4).x), array(sells.x)
    weights = array(follows.weights)

    def formula(layer):
        to_users = [layer.mods["follows"](follows.graph, users, weights)]
        to_games = [
            layer.mods["sells"](sells.graph, (shops, games[:num_games])),
            layer.mods[PLAYS](plays.graph, (users, games[:num_games])),
        ]
        stacks = [np.stack([x.asnumpy() for x in results], 1) for results in (to_users, to_games)]
        return [x if aggregate == "stack" else getattr(x, aggregate)(axis=1) for x in stacks]

    inputs = [follows.graph, plays.graph, sells.graph, users, games, shops, weights]
    check_layer(lambda: Flat(aggregate), inputs, formula)


@pytest.mark.filterwarnings("ignore:Parameter .* is not used")
def test_other_relations_pairs_and_saved_parameters(tmp_path):
    def make():
        return nn.HeteroGraphConv({"follows": nn.SAGEConv(5, 3), PLAYS: nn.GATConv(5, 3, 2)})

    sample = Sample()
    x, y, graphs = (
        array(sample.x),
        array(-sample.x),
        dict.fromkeys([FOLLOWS, PLAYS, SELLS], sample.graph),
    )
    saved, layer = randomize(make(), graphs, {"user": x, "game": y}), make()
    saved.save_parameters(str(tmp_path / "layer"))
    layer.load_parameters(str(tmp_path / "layer"))
    layer.hybridize()
    expected = saved.mods[PLAYS](sample.graph, (x, y)).asnumpy()
    assert_close(layer(graphs, {"user": x, "game": y})["game"], expected)
    results = layer({FOLLOWS: sample.graph}, ({"user": x}, {"user": y}))
    assert list(results) == ["user"]
    assert_close(results["user"], saved.mods["follows"](sample.graph, (x, y)).asnumpy())
    with raises("HeteroGraphConv: mods has no layer for .*sells"):
        layer(graphs, {"shop": x, "game": y})
    with raises("HeteroGraphConv: inputs has no features for 'game'"):
        layer(graphs, {"user": x})
