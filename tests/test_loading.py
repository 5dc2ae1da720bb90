"""Where patches come from: the stored images, their base layers, and the thread that works ahead."""

import os
import shutil
import stat
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pictures import own_set, save, scene
from torch import nn
from trainings import RUN, finishes_as_if_unbroken, small_run, train_until

from derainbench.datasets.pairs import Pair
from derainbench.ops.filters import low_pass
from derainbench.ops.tensors import to_tensor
from derainbench.support import meter
from derainbench.support.errors import UserError
from derainbench.training.batches import PatchSampler
from derainbench.training.loading import DecodedPairs, temporary_pairs
from derainbench.training.loop import train
from derainbench.training.prefetching import Prefetcher
from derainbench.training.stored_images import StoredImages, shared_folder

CPU = torch.device("cpu")
LATE = 10**6  # a place in the run at which whole images are filtered


@pytest.fixture(autouse=True)
def own_cache(monkeypatch):
    monkeypatch.setenv("DERAINBENCH_CACHE", str(Path("cache").absolute()))


@pytest.fixture
def decoded(monkeypatch):
    """The names of the pairs that are decoded, once the test has cleared it."""
    names, usual = [], Pair.read_both
    monkeypatch.setattr(Pair, "read_both", lambda pair: names.append(pair.name) or usual(pair))
    return names


def sampler_of(split, base_filter=None):
    pairs = DecodedPairs(split, split.pairs, Path("pairs"), Path("bases"))
    return PatchSampler(pairs, 0, "flips-and-turns", base_filter, CPU)


def same(first, second):
    return all(map(torch.equal, [*first[0], first[1]], [*second[0], second[1]], strict=True))


def test_any_region_is_read_as_it_was_written():
    image = np.random.default_rng(0).random((9, 2, 150, 3), np.float32)
    StoredImages(Path("store"), np.float32).region("one", (slice(0, 1),) * 2, lambda: image)

    def spans(side):
        return st.lists(st.integers(0, side), min_size=2, max_size=2, unique=True).map(
            lambda ends: slice(*sorted(ends))
        )

    @given(spans(9), spans(150))
    def check(rows, columns):
        found = StoredImages(Path("store"), np.float32).region("one", (rows, columns), pytest.fail)
        assert np.array_equal(found, image[rows, :, columns])

    check()


@pytest.mark.parametrize("place", [0, LATE])
@pytest.mark.parametrize("name", ["gs", "guided", "bilateral"])
def test_a_patch_gets_the_whole_images_base_layer(name, place, monkeypatch):
    monkeypatch.setattr("derainbench.training.loading._FILTERED_SIDE", 70)
    split, base_filter = own_set("own", "train", [0], width=130, height=100), low_pass(name)
    image = to_tensor(split.pairs[0].read()[0])
    with temporary_pairs(split) as pairs:
        (patches, bases), targets = PatchSampler(pairs, 0, "none", base_filter, CPU).batch(place, 4, 16)
    windows = nn.functional.unfold(torch.cat([image, base_filter(image), to_tensor(scene(0, 130, 100))]), 16)
    for patch, base, target in zip(patches, bases, targets, strict=True):
        where = (windows[0] - patch.reshape(-1, 1)).abs().sum(0).argmin()
        found = torch.stack([patch, base, target]).flatten(1)
        torch.testing.assert_close(found, windows[..., where], atol=1e-4, rtol=0)


def test_a_short_run_pays_only_for_its_patches_and_a_long_one_filters_each_image_once(decoded):
    split, base_filter, pixels = own_set("own", "train", range(6), width=200, height=200), low_pass("bilateral"), []
    base_filter.register_forward_pre_hook(lambda _, inputs: pixels.append(inputs[0][0, 0].numel()))
    sampler = sampler_of(split, base_filter)
    sampler.batch(0, 2, 16)
    assert len(decoded) == 2 and sum(pixels) <= 2 * 46**2
    pixels.clear()
    sampler.batch(LATE, 50, 16)
    sampler_of(split, base_filter).batch(2 * LATE, 50, 16)
    assert len(decoded) == 6 and pixels == [200**2] * 6


def test_a_batch_does_not_depend_on_what_is_stored():
    split, base_filter = own_set("own", "train", range(2), width=130, height=100), low_pass("bilateral")
    early, late = (sampler_of(split, base_filter).batch(place, 2, 16) for place in (0, LATE))
    assert same(sampler_of(split, base_filter).batch(0, 2, 16), early)
    assert same(sampler_of(split, base_filter).batch(LATE, 2, 16), late)


@pytest.mark.parametrize(
    "damage", [lambda content: b"", lambda content: content[:-99], lambda content: content[:99] + content[:98:-1], None]
)
def test_damage_in_the_middle_of_a_run_changes_nothing(damage, decoded):
    sampler = sampler_of(own_set("own", "train", [0]), low_pass("gs"))
    expected = sampler.batch(LATE, 2, 32)
    for path in [*Path("pairs").iterdir(), *Path("bases").iterdir()]:
        if damage:
            path.write_bytes(damage(path.read_bytes()))
        else:
            shutil.rmtree(path.parent)
    assert same(sampler.batch(LATE, 2, 32), expected)
    assert len(decoded) == 2


@pytest.mark.parametrize("is_full", [True, False])
def test_a_full_or_unwritable_disk_costs_only_time(is_full, monkeypatch, caplog):
    split = own_set("own", "train", range(2))
    expected = sampler_of(split).batch(0, 4, 16)
    shutil.rmtree("pairs")
    if is_full:
        monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(total=10**12, free=10**9))
    else:
        Path("pairs").touch()
    assert same(sampler_of(split).batch(0, 4, 16), expected)
    assert not list(Path().glob("pairs/*"))
    assert caplog.text.count("DERAINBENCH_CACHE") == 1


def test_jobs_fill_one_folder_at_once():
    split = own_set("own", "train", range(12))
    with ThreadPoolExecutor(4) as pool:
        batches = list(pool.map(lambda sampler: sampler.batch(0, 24, 16), [sampler_of(split) for _ in range(4)]))
    assert all(same(batch, sampler_of(split).batch(0, 24, 16)) for batch in batches)
    assert len(list(Path("pairs").iterdir())) == 12


def test_an_image_that_changes_under_a_run_is_not_stored_under_its_old_digest():
    sampler = sampler_of(split := own_set("own", "train", [0]))
    save(split.pairs[0].input, scene(9))
    with pytest.raises(UserError, match=r"0\.png has changed since the run started"):
        sampler.batch(0, 1, 16)
    assert not Path("pairs").exists()


def test_runs_and_resumes_share_one_copy_and_a_finished_run_leaves_no_base_layers(decoded):
    run = small_run()
    train_until(run, 5)
    assert len(list(Path("cache/decoded").glob("*-bases-*/*"))) == len(run.data.training)
    assert finishes_as_if_unbroken(run)
    train(small_run(seed=1), Path("other"))
    assert [decoded.count(pair.name) for pair in run.data.training] == [1] * len(run.data.training)
    assert [folder.name.split("-")[1] for folder in Path("cache/decoded").iterdir()] == ["pairs"]
    assert max(path.stat().st_size for path in RUN.glob(".*")) < 10_000


def test_a_copy_that_nothing_has_opened_for_a_week_is_removed():
    old, reopened, recent = (shared_folder("pairs", name) for name in "abc")
    for folder, days in ((old, 8), (reopened, 8), (recent, 6), (mine := old.with_name("mine"), 8)):
        save(folder / "image.png", scene(0))
        os.utime(folder, (time.time() - days * 86400,) * 2)
    shared_folder("pairs", "b")
    assert set(old.parent.iterdir()) == {reopened, recent, mine}


def test_by_default_the_copies_lie_in_a_private_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("DERAINBENCH_CACHE")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)
    root = shared_folder("pairs", "a").parent
    assert root.parent == tmp_path and stat.S_IMODE(root.stat().st_mode) == 0o700
    root.chmod(0o777)
    with pytest.raises(UserError, match="not yours alone"):
        shared_folder("pairs", "a")


def test_memory_does_not_grow_with_the_training_set():
    peaks = []
    for count in (3, 30):
        sampler = sampler_of(own_set(f"own{count}", "train", range(count), width=200, height=200), low_pass("gs"))
        tracemalloc.start()
        for number in range(30):
            sampler.batch(LATE + 2 * number, 2, 16)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_prefetching_works_one_batch_ahead_and_changes_none():
    split, made = own_set("own", "train", range(3)), []
    ahead, places = sampler_of(split), [(0, 2, 16), (2, 2, 16), (4, 1, 32), (5, 1, 32)]
    with ThreadPoolExecutor(1) as thread:
        prefetcher = Prefetcher(lambda *place: made.append(place) or ahead.batch(*place), thread)
        assert all(same(prefetcher.batch(*place), sampler_of(split).batch(*place)) for place in places)
    assert made == [*places[:2], (4, 2, 16), *places[2:], (6, 1, 32)]


@pytest.mark.parametrize("is_worker", [False, True])
@pytest.mark.parametrize(("seconds", "counts"), [(29, []), (160, [35, 95, 155])])
def test_a_log_or_a_workflow_gets_one_plain_line_a_minute(seconds, counts, is_worker, monkeypatch, capsys):
    monkeypatch.setattr(meter, "time", SimpleNamespace(monotonic=iter(range(999)).__next__))
    if is_worker:
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        monkeypatch.setattr("multiprocessing.parent_process", object)
    with meter.meter("mine", 5, 205) as show:
        for _ in range(seconds):
            show("loss 0.1")
    lines = capsys.readouterr().err.splitlines()
    assert [line.partition(" iterations")[0] for line in lines] == [f"mine: {count}/205" for count in counts]
    assert not lines or lines[0].endswith("00:30 so far, 02:50 left, loss 0.1")
