"""The parts of `check-gpu`. Each yields what it finds as it goes, since it may be stopped at any time."""

import math
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from derainbench.bench.gpu_check import Finding, Outcome, failure
from derainbench.bench.names import Benchmark
from derainbench.bench.suite import run_benchmarks
from derainbench.datasets.pairs import Pair
from derainbench.datasets.splits import Split
from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.methods.recipes import Recipe
from derainbench.ops.tensors import base_filter_of
from derainbench.papers.library import load_papers, wanted_tables
from derainbench.pipeline.forecast import training_rate
from derainbench.pipeline.progress import duration
from derainbench.plan.cells import rows_of
from derainbench.plan.measurements import Measurements
from derainbench.plan.methods import scale_methods
from derainbench.plan.settings import Settings
from derainbench.support.gpus import try_gpu
from derainbench.support.machine import describe_machine
from derainbench.support.process import use_threads
from derainbench.training.losses import batch_loss

_SIDE = 32
# Relative. Rounding flips a few ReLUs and phases, which moves a gradient far more than it does a loss.
_LOSS_TOLERANCE, _GRADIENT_TOLERANCE = 1e-3, 0.05


def device_works(device: str, _: Settings) -> Iterator[Finding]:
    if device != "cpu" and (cause := try_gpu()):
        yield Finding(f"PyTorch cannot use a GPU: {cause}", Outcome.FAILED)
    else:
        machine = describe_machine(torch.device(device))
        yield Finding(f"{machine['device']}, with PyTorch {machine['torch']}")


def scan_against_peers(device: str, _: Settings) -> Iterator[Finding]:
    """A contest raises an error if its sides disagree."""
    is_rehearsal = device == "cpu"
    for contest in run_benchmarks(Benchmark.SCAN_BACKWARD if is_rehearsal else Benchmark.GPU_SCAN, is_rehearsal):
        ours, *peers = contest["sides"]
        ratios = ", ".join(f"{peer['ratio']:.1f}x as fast as {peer['name']}" for peer in peers)
        yield Finding(f"{contest['name']}: agrees, {1000 * ours['seconds']:.1f} ms, {ratios}")


def steps_against_cpu(device: str, settings: Settings) -> Iterator[Finding]:
    methods: dict[str, tuple[Card, Recipe]] = {}
    for card, recipe, _ in trainings_of(settings):
        methods.setdefault(card.method, (card, recipe))
    for card, recipe in methods.values():
        try:
            yield _step_against_cpu(card, recipe, torch.device(device))
        except Exception as error:  # The other networks may work.
            yield failure(card.name, error)


def _step_against_cpu(card: Card, recipe: Recipe, device: torch.device) -> Finding:
    """In float64 the CPU runs plain PyTorch, which shares no kernel with the device and compiles none."""
    torch.manual_seed(0)
    network, images = build_network(card), torch.rand(2, 2, 3, _SIDE, _SIDE)
    weights = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    before = torch.get_rng_state()
    expected = _loss_and_gradient(network.double(), recipe, *images.double())
    is_random = not torch.equal(before, torch.get_rng_state())
    network.load_state_dict(weights)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # Its ten bits would hide a small fault.
        found = _loss_and_gradient(network.to(device, torch.float32), recipe, *images.to(device))
    loss, gradient = (
        float((ours - wanted).norm() / wanted.norm()) for ours, wanted in zip(found, expected, strict=True)
    )
    if is_random and math.isfinite(loss + gradient):
        return Finding(f"{card.name}: finite. It draws random numbers, which differ between devices")
    agrees = loss <= _LOSS_TOLERANCE and gradient <= _GRADIENT_TOLERANCE
    text = f"{card.name}: the loss differs by {loss:.0e} of itself, and the gradient by {gradient:.0e}"
    return Finding(text, Outcome.PASSED if agrees else Outcome.FAILED)


def _loss_and_gradient(network: nn.Module, recipe: Recipe, images: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    network.train().zero_grad()
    base_filter = base_filter_of(network)
    inputs = [images] if base_filter is None else [images, base_filter(images)]
    loss = batch_loss(recipe.loss, network, inputs, 0.8 * images + 0.1 * noise)
    loss.backward()
    gradient = torch.cat([p.grad.flatten() for p in network.parameters() if p.grad is not None])
    network.zero_grad()
    return loss.detach().cpu(), gradient.cpu()


def training_times(device: str, settings: Settings) -> Iterator[Finding]:
    use_threads(settings.threads)
    trainings, seconds = trainings_of(settings), list[float]()
    with tempfile.TemporaryDirectory() as folder:
        split = _noise_set(Path(folder))
        for card, recipe, runs in trainings:
            try:
                each = recipe.pixels * training_rate(card, recipe, split, torch.device(device))
            except Exception as error:  # Such as a batch that is too large for this GPU.
                yield failure(card.name, error)
                continue
            seconds += [each] * runs
            yield Finding(f"{card.name}: {runs} x {duration(each)}; {duration(sum(seconds))} so far")
    counted = f"{len(seconds)} of the {sum(runs for *_, runs in trainings)} trainings at the scale '{settings.scale}'"
    longest = duration(max(seconds, default=0))
    yield Finding(f"{counted} take about {duration(sum(seconds))} on one such device, and the longest {longest}")


def trainings_of(settings: Settings) -> list[tuple[Card, Recipe, int]]:
    """Each card that the scale trains once the papers' data is imported, and how often."""
    papers = load_papers().values()
    measurements = Measurements(settings, scale_methods(settings, papers))
    runs: dict[tuple[str, str, int], None] = {}
    for table in wanted_tables(papers, settings.tables).values():
        if table.kind == "filter-time" or table.authors_truncation:
            continue
        sets = [column.train for column in table.datasets.values() if column.train and column.released]
        for row in rows_of(table, measurements).values():
            if row.method in measurements.methods and measurements.is_wanted(row.method):
                own_seeds = settings.method_seeds.get(row.method) if table.task == "rain" else None
                seeds = table.seeds or own_seeds or settings.seeds
                runs |= dict.fromkeys((row.method, name, seed) for name in sets for seed in seeds)
    counts = Counter(method for method, _, _ in runs if method not in settings.skip_training)
    cards = ((measurements.methods[method].card, count) for method, count in counts.items())
    return [(card, card.recipe, count) for card, count in cards if card.recipe and not card.missing_package]


def _noise_set(folder: Path) -> Split:
    """One pair, of the size that most rain sets have."""
    path = folder / "noise.png"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (384, 2 * 512, 3), np.uint8)).save(path)
    return Split("noise", "train", "rain", folder, (Pair("noise", path, left="input"),))
