"""The examples, and for those that are ordinary PyTorch code, the same answers under both libraries."""

import runpy

import numpy as np
import pytest


@pytest.fixture
def load(root):
    return runpy.run_path(root / "examples" / "with_pytorch.py")["load"]


@pytest.fixture
def under_both(load, torch, needs):
    def run(example, *packages):
        needs(*packages)
        ours, theirs = load(example, "penlight"), load(example, "torch")
        assert (ours.torch.__name__, theirs.torch) == ("penlight", torch)
        return ours.main(), theirs.main()

    return run


def test_quickstart_gives_one_loss_through_both_faces(load, capsys):
    load("quickstart", "penlight")
    pages, nn, gradient = capsys.readouterr().out.splitlines()
    assert pages.startswith("torch::nn::TripletMarginLoss(margin=3, p=2, eps=1e-06, swap=true) = ")
    assert float(pages.split(" = ")[1]) == float(nn.split(" = ")[1]) > 0
    assert "0.6468, 1.7581, 1.0507" in gradient


def test_resnet_logits(under_both):
    ours, theirs = under_both("resnet", "huggingface_hub", "PIL", "sklearn")
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=0, atol=1e-4)
    daisy = 985
    assert daisy in ours.topk(5).indices.tolist()


def test_sentence_embeddings(under_both):
    ours, theirs = under_both("sentences", "huggingface_hub", "tokenizers")
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), rtol=0, atol=1e-4)
    _, paraphrase, unrelated = (ours @ ours[0]).tolist()
    assert paraphrase > 0.5 > 0.2 > unrelated


def test_digits_follow_pytorchs_loss_curve(under_both):
    (losses, accuracy), (expected, _) = under_both("digits", "sklearn")
    assert accuracy >= 0.97
    np.testing.assert_allclose(losses[:20], expected[:20], rtol=1e-4)
    np.testing.assert_allclose(losses, expected, rtol=0.02, atol=1e-3)


def test_gpt_learns_as_under_pytorch_and_samples(under_both):
    (losses, sample), (expected, _) = under_both("gpt")
    np.testing.assert_allclose(losses[:20], expected[:20], rtol=1e-3)
    assert losses[-1] < losses[0] / 5
    assert sample.startswith("a small light")
    assert len(sample) == 68


def test_dask_scores_as_one_process_does(load, needs):
    needs("dask", "distributed")
    example = load("dask_scoring", "penlight")
    model, rows = example.classifier(), np.random.default_rng(0).normal(size=(1000, 64)).astype(np.float32)
    scores = example.score(model, example.da.from_array(rows, chunks=(300, 64)))
    np.testing.assert_allclose(scores, model(rows), rtol=1e-5)
