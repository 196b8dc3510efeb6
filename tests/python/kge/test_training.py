import tracemalloc

import mxdgl
import mxnet as mx
import numpy as np
import pytest
from mxdgl import kge

from support import reference
from support.kge import corrupted_score, plain_score, random_triples, small_model

RING = np.array([[i, step, (i + step + 1) % 9] for i in range(9) for step in range(3)])
SIZES = {"batch_size": 10, "chunk_size": 4, "neg_sample_size": 5}


def tables(model):
    return model.entity_emb.weight.tobytes(), model.relation_emb.weight.tobytes()


def trained(trainer, steps):
    for _ in range(steps):
        trainer.step()
    return trainer


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("RotatE", {"adversarial_temperature": 1}),
        ("ComplEx", {"loss": "softmax", "optimizer": "adam", "regularization_coef": 1e-4}),
        ("RESCAL", {"loss": "margin", "optimizer": "adagrad", "neg_deg_sample": True}),
        ("TransR", {"loss": "softmax", "neg_deg_sample": True, "neg_sample_size": 0}),
    ],
)
def test_learning(name, options):
    model = small_model(name, dim=8)
    before = kge.evaluate(model, RING)["mrr"]
    trained(kge.KETrainer(model, RING, kge.Settings(**SIZES | options), seed=0), 400)
    # No translation leads round a ring, so TransR cannot get all of it.
    assert before < 0.5 and kge.evaluate(model, RING)["mrr"] > (0.65 if name == "TransR" else 0.8)


def test_an_epoch_has_each_triple_once_and_the_ends_alternate():
    trainer = kge.KETrainer(small_model("DistMult"), RING, kge.Settings(**SIZES))
    batches = [trainer.batch(step) for step in range(6)]
    first, second = (
        np.vstack([pos for pos, _ in epoch]).tolist() for epoch in (batches[:3], batches[3:])
    )
    assert sorted(first) == sorted(second) == RING.tolist() and first != second
    assert [neg.corrupt for _, neg in batches] == ["tail", "head"] * 3


def test_the_loss_leaves_out_the_positive_itself_and_padding():
    model = small_model("TransE_l1")
    trainer = kge.KETrainer(model, RING, kge.Settings(**SIZES, neg_deg_sample=True), seed=0)
    (pos, neg), losses = trainer.batch(0), []
    for i, triple in enumerate(pos):
        others = [pos[j, 2] for j in range(len(pos)) if j // 4 == i // 4 and j != i]
        scores = [
            corrupted_score(model, triple, "tail", e) for e in (*others, *neg.entities[i // 4])
        ]
        losses += [
            *reference.ranking_loss(
                np.array([plain_score(model, *triple)]), np.array([scores]), "logistic"
            )
        ]
    assert trainer.step() == pytest.approx(np.mean(losses), rel=1e-5)


def test_a_step_touches_only_its_rows():
    model = small_model("ComplEx", 1_000_000)
    before = model.entity_emb.weight.copy()
    trainer = kge.KETrainer(
        model, RING, kge.Settings(**SIZES, optimizer="adam", regularization_coef=0.1)
    )
    pos, neg = trainer.batch(0)
    tracemalloc.start()
    trainer.step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    changed = np.flatnonzero((model.entity_emb.weight != before).any(axis=1))
    assert changed.tolist() == np.union1d(pos[:, ::2], neg.entities).tolist() and peak < 500_000


def test_another_context_scores_the_same():
    settings = kge.Settings(**SIZES, neg_deg_sample=True)
    models = [small_model("RotatE", ctx=ctx) for ctx in (mx.cpu(), mx.cpu(1))]
    assert (
        len({tables(trained(kge.KETrainer(m, RING, settings, seed=1), 4).model) for m in models})
        == 1
    )
    assert models[1].predict_score(RING).ctx == mx.cpu(1)


def test_a_step_that_diverges_is_not_applied():
    model = small_model("DistMult")
    model.relation_emb.weight[:] = np.inf
    trainer, before = kge.KETrainer(model, RING), tables(model)
    with pytest.raises(FloatingPointError, match="step 0"):
        trainer.step()
    assert tables(model) == before


@pytest.mark.parametrize("optimizer", ["row_adagrad", "adagrad", "adam", "sgd"])
def test_a_resumed_run_is_the_unbroken_one(optimizer, tmp_path):
    names = ["007", "NA", 'a "b"\n', "é", *"vwxyz"]
    unbroken = trained(
        kge.KETrainer(
            small_model("RotatE", names), RING, kge.Settings(**SIZES, optimizer=optimizer)
        ),
        5,
    )
    unbroken.lr = np.float32(0.03)
    unbroken.save(tmp_path / "run")
    resumed = trained(kge.KETrainer.load(tmp_path / "run", RING), 6)
    assert tables(resumed.model) == tables(trained(unbroken, 6).model) and resumed.num_steps == 11
    assert kge.KEModel.load(tmp_path / "run").entity_names == names
    with np.load(tmp_path / "run", allow_pickle=False) as arrays:
        assert arrays["entities"].shape == (9, 8)


def test_a_failed_save_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    trainer = kge.KETrainer(small_model("DistMult"), RING)
    trainer.save(tmp_path / "run")
    saved = tables(trainer.model)
    monkeypatch.setattr("os.fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        trained(trainer, 1).save(tmp_path / "run")
    assert tables(kge.KEModel.load(tmp_path / "run")) == saved and len([*tmp_path.iterdir()]) == 1


def test_bad_checkpoints(tmp_path, monkeypatch):
    path, trainer = tmp_path / "run", kge.KETrainer(small_model("DistMult"), RING)
    trainer.save(path)
    with pytest.raises(ValueError, match="other triples"):
        kge.KETrainer.load(path, random_triples(5))
    whole = path.read_bytes()
    at = whole.index(trainer.model.entity_emb.weight.tobytes())
    for content in (
        b"",
        whole[:-30],
        whole[: len(whole) // 2],
        whole[:at] + b"oops" + whole[at + 4 :],
    ):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="run is cut short, damaged"):
            kge.KEModel.load(path)
    trainer.model.save(path)
    with pytest.raises(ValueError, match="holds only a model"):
        kge.KETrainer.load(path, RING)
    monkeypatch.setattr("mxdgl.kge.model.CHECKPOINT_VERSION", 0)
    with pytest.raises(ValueError, match="format 1; upgrade mxdgl"):
        kge.KEModel.load(path)


def test_padding_is_not_regularised():
    model = small_model("DistMult", 1000)
    model.entity_emb.weight[:], model.relation_emb.weight[:] = 1, 0
    settings = kge.Settings(
        9, 8, 0, True, optimizer="sgd", lr=1, regularization_coef=0.01, regularization_norm=2
    )
    kge.KETrainer(model, [[2 * i, 0, 2 * i + 1] for i in range(9)], settings).step()
    np.testing.assert_allclose(model.entity_emb.weight[:18], 0.98, rtol=1e-6)


@pytest.mark.parametrize("name", ["TransE", "ComplEx", "TransR"])
def test_two_backward_passes_through_a_model_add_up(name):
    changes = []
    for passes in 1, 2:
        mx.random.seed(0)
        model = kge.KEModel(name, 5, 2, 3)
        tables = [model.entity_emb, model.relation_emb]
        before = np.concatenate([table.weight.ravel() for table in tables])
        with mx.autograd.record():
            scores = model([[0, 1, 2], [3, 0, 4]], kge.Negatives([[1, 2]]))[:2]
        for _ in range(passes):
            mx.autograd.backward(list(scores), retain_graph=True)
        mxdgl.optim.SparseSGD(tables, 1).step()
        changes.append(np.concatenate([table.weight.ravel() for table in tables]) - before)
    np.testing.assert_allclose(changes[1], 2 * changes[0], atol=1e-4)
    assert changes[0].any()
