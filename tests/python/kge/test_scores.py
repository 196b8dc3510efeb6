import mxnet as mx
import numpy as np
import pytest
from mxdgl import kge, optim
from mxdgl.kge.scores import ChunkScores

from support.arrays import floats, ids
from support.checks import assert_close, finite_differences, run_python
from support.kge import corrupted_score, plain_score, random_triples, small_model

each_model = pytest.mark.parametrize("name", kge.MODEL_NAMES)
each_end = pytest.mark.parametrize("end", ["head", "tail"])


def expected_scores(model, pos, neg, own):
    """With the mask."""
    size, chunks = neg.chunk_size, len(neg.entities)
    scores, mask = np.zeros((2, chunks, size, own * size + neg.entities.shape[1]))
    for c, i, j in np.ndindex(scores.shape):
        chunk = pos[c * size :][:size]
        is_own = own and j < size
        if i < len(chunk) and not (is_own and (j == i or j >= len(chunk))):
            entity = (
                chunk[j, 0 if neg.corrupt == "head" else 2]
                if is_own
                else neg.entities[c, j - own * size]
            )
            scores[c, i, j], mask[c, i, j] = (
                corrupted_score(model, chunk[i], neg.corrupt, entity),
                1,
            )
    return scores, mask


@each_model
@each_end
def test_every_entry_is_the_plain_score(name, end):
    model = small_model(name)
    for count, own in (6, False), (7, False), (6, True), (7, True), (1, True):
        pos = random_triples(count)
        neg = kge.Negatives(random_triples(-(-count // 3), seed=1)[:, ::2], end, 3)
        before = pos.copy(), neg.entities.copy(), model.entity_emb.weight.copy()
        expected, expected_mask = expected_scores(model, pos, neg, own)
        scores, mask = model.predict_neg_score(pos, neg, own, return_mask=True)
        assert_close(scores, expected, scale=1)
        assert (
            np.array_equal(mask.asnumpy(), expected_mask)
            and not scores.asnumpy()[expected_mask == 0].any()
        )
        assert_close(model.predict_neg_score(ids(pos), neg, neg_deg_sample=own), expected, scale=1)

        positive, negative, mask = model(pos, neg, own)
        plain = [plain_score(model, *triple) for triple in pos]
        assert_close(positive, plain, scale=1)
        assert_close(model.predict_score(pos), plain, scale=1)
        assert_close(negative * mask if own else negative, np.vstack(expected)[:count], scale=1)
        assert all(map(np.array_equal, before, (pos, neg.entities, model.entity_emb.weight)))


@each_model
@each_end
def test_gradients_reach_the_tables(name, end):
    model, pos = small_model(name, 5, dim=2), np.array([[0, 1, 2], [3, 1, 0], [1, 0, 4]])
    neg = kge.Negatives(np.array([[1, 4], [2, 2]]), end, 2)
    tables = [model.entity_emb, model.relation_emb]
    before, upstream = (
        [table.weight.copy() for table in tables],
        np.random.default_rng(0).normal(size=(2, 2, 4)),
    )
    with mx.autograd.record():
        scores = model.predict_neg_score(pos, neg, True)
    scores.backward(floats(upstream))
    optim.SparseSGD(tables, lr=1).step()
    found = [old - table.weight for old, table in zip(before, tables, strict=True)]
    for table, old in zip(tables, before, strict=True):
        table.weight = old.astype(float)
    expected = finite_differences(
        lambda *_: expected_scores(model, pos, neg, True)[0], [t.weight for t in tables], upstream
    )
    for actual, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=2e-5 * np.abs(wanted).max())


def on_all_paths(model):
    """The triple (0, 0, 1) as a positive, and with each end corrupted by itself."""
    ends = kge.Negatives([[0]], "head"), kge.Negatives([[1]], "tail")
    return [
        model.predict_score([[0, 0, 1]]).asscalar(),
        *(model.predict_neg_score([[0, 0, 1]], neg).asnumpy().item() for neg in ends),
    ]


def test_rescal_does_not_transpose_its_matrix():
    model = kge.KEModel("RESCAL", 2, 1, 2)
    model.entity_emb.weight[:], model.relation_emb.weight[:] = np.eye(2), [0, 2, 7, 0]
    assert on_all_paths(model) == [2, 2, 2]


def test_transr_moves_heads_forwards_and_tails_back():
    model = kge.KEModel("TransR", 2, 1, 1, gamma=0)
    model.entity_emb.weight[:], model.relation_emb.weight[:] = [[2], [5]], [3, 1]
    assert on_all_paths(model) == [0, 0, 0]


def test_two_calls_may_share_a_backward_pass():
    changes = []
    for is_shared in True, False:
        model = small_model("ComplEx")
        batches = [(random_triples(4, seed=i), kge.Negatives([[i, 5]])) for i in range(2)]
        with mx.autograd.record():
            if is_shared:
                mx.autograd.backward([model.predict_neg_score(*batch) for batch in batches])
            else:
                for batch in batches:
                    model.predict_neg_score(*batch).backward()
        optim.SparseSGD(model.entity_emb, 1).step()
        changes.append(model.entity_emb.weight)
    assert np.array_equal(*changes)


@each_model
def test_scoring_exports(name, tmp_path):
    model = small_model(name)
    block = ChunkScores(model.score, for_heads=True)
    block.hybridize()
    inputs = (
        model.entity_emb([0, 1]),
        model.relation_emb([2]),
        ids([0, 0]),
        model.entity_emb([[3, 4, 5]]),
    )
    expected = block(*inputs)
    block.export(str(tmp_path / "scores"))
    loaded = mx.gluon.SymbolBlock.imports(
        str(tmp_path / "scores-symbol.json"), [f"data{i}" for i in range(4)]
    )
    assert_close(loaded(*inputs), expected.asnumpy())


def test_no_array_of_all_differences_is_made():
    run_python(
        code="""
        import resource, mxdgl, mxnet as mx, numpy as np
        from support.kge import random_triples
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        before = peak()
        for name in "TransE_l1", "TransE_l2", "RotatE", "TransR":
            model = mxdgl.kge.KEModel(name, 9, 3, 128)
            with mx.autograd.record():
                neg = mxdgl.kge.Negatives(np.ones((1, 1500), int))
                model.predict_neg_score(random_triples(1500), neg).backward()
            mx.nd.waitall()
        assert peak() - before < 400, peak() - before  # That array would take 1,100 MiB.
        """
    )


def test_bad_input():
    model, pos = small_model("DistMult"), random_triples(7)
    for pattern, call in [
        ("model_name must be one of", lambda: kge.KEModel("TransX", 2, 2, 2)),
        ("hidden_dim must be positive", lambda: kge.KEModel("RotatE", 2, 2, 0)),
        ("distinct names", lambda: kge.KEModel("RotatE", ["a", "a"], 2, 2)),
        (
            r"relations of pos must hold ids in \[0, 3\), got 3",
            lambda: model.predict_score([[0, 3, 0]]),
        ),
        (r"shape \(triples, 3\)", lambda: model.predict_score([0, 1, 2])),
        ("'head' or 'tail'", lambda: kge.Negatives([[1]], "both")),
        (r"\[0, 9\), got -1", lambda: model.predict_neg_score(pos, kge.Negatives([[-1]]))),
        (
            "a row for each chunk of 3 among 7",
            lambda: model.predict_neg_score(pos, kge.Negatives([[1], [2]], "tail", 3)),
        ),
        (
            r"shape \(chunks, negatives\)",
            lambda: model.predict_neg_score(pos, kge.Negatives([1, 2])),
        ),
    ]:
        with pytest.raises(ValueError, match=pattern):
            call()
