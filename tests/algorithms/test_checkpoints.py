"""A text model's checkpoints, on a clock that the tests move."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.registry import choose
from perspectivist.algorithms.text import checkpoint
from perspectivist.algorithms.text.checkpoint import Checkpoint
from tests.panels import small_panel

TRAIN = small_panel(texts=24)


@pytest.fixture(autouse=True)
def clock(monkeypatch, tmp_path):
    """It moves a little whenever it is read. The disk has room, and nobody else is writing."""
    clock = SimpleNamespace(now=0.0, free=1e12)

    def read():
        clock.now += 1e-3
        return clock.now

    monkeypatch.setattr(checkpoint, "monotonic", read)
    monkeypatch.setattr(checkpoint, "gettempdir", lambda: tmp_path)
    disk = SimpleNamespace(disk_usage=lambda _: SimpleNamespace(free=clock.free, total=1e12))
    monkeypatch.setattr(checkpoint, "shutil", disk)
    return clock


@pytest.fixture
def fit(tiny, tmp_path, clock):
    """Twelve steps, each of which takes so many seconds."""

    def fit(seconds, until=2):
        def progress(done):
            if done > until:
                raise KeyboardInterrupt
            clock.now += seconds * (done not in seen)
            seen.add(done)

        options = {"masda": {"encoder": tiny, "epochs": 4, "batch": 8}}
        model, seen = choose(["masda-categorical"], options)[0].build(), set()
        context = Context(np.random.default_rng(0), checkpoints=tmp_path, progress=progress)
        model.fit(TRAIN, context)
        return model.distribution(TRAIN.pairs).to_numpy().tolist(), context

    return fit


def test_a_fit_resumes_within_an_epoch_to_the_same_numbers(fit, tmp_path, monkeypatch):
    path, undisturbed = tmp_path / "training.pt", fit(seconds=1)[0]
    assert not path.exists()
    monkeypatch.setattr(checkpoint, "_SHARE_OF_TIME", 10)
    with pytest.raises(KeyboardInterrupt):
        fit(seconds=400, until=0.6)
    whole = path.stat().st_size
    assert torch.load(path)["place"] == (2, 1)
    resumed, context = fit(seconds=1)
    assert (resumed, context.details["resumed_after_epoch"]) == (undisturbed, 2)

    assert path.stat().st_size < whole / 3
    finished, context = fit(seconds=1, until=-1)
    assert (finished, context.details["resumed_after_epoch"]) == (undisturbed, 4)

    path.write_bytes(path.read_bytes()[:999])
    again, context = fit(seconds=1)
    assert (again, "damaged" in context.warnings[0]) == (undisturbed, True)


@pytest.mark.parametrize("upload", [1, 10, 40])
@pytest.mark.parametrize("hours", [0.5, 0.8, 2, 10])
def test_writing_and_uploading_take_under_a_fiftieth_of_a_fit(upload, hours, clock, tmp_path):
    """BERT's 2 GB take `upload` seconds. No state of that size is written."""
    saves, size = [], 2 * 10**9

    def state(share):
        saves.append(upload * share)
        return {}

    def progress(_):
        clock.now += saves[-1]

    keeper = Checkpoint(tmp_path, Context(None, progress=progress))
    while clock.now < 3600 * hours:
        clock.now += 5
        keeper.offer(lambda: state(1), size, 0.5)
    keeper.finish(lambda: state(1 / 4), size // 4)
    assert 0 < sum(saves) < 0.02 * clock.now
    assert len(saves) > hours


def test_a_nearly_full_disk_gets_no_checkpoint_and_the_trial_says_so(fit, clock, tmp_path):
    clock.free = 19e9
    _, context = fit(seconds=400)
    assert context.warnings == ["The disk is nearly full, so a checkpoint was left out."]
    assert not (tmp_path / "training.pt").exists()


def test_a_machines_trials_write_one_at_a_time(clock, tmp_path):
    second = Checkpoint(tmp_path / "second", Context(None))
    meanwhile = Context(None, progress=lambda _: second.offer(dict, 1, 0.5))
    first = Checkpoint(tmp_path / "first", meanwhile)
    clock.now += 400
    first.offer(dict, 1, 0.5)
    assert (first.load(), second.load()) == ({}, None)
    second.offer(dict, 1, 0.5)
    assert second.load() == {}
