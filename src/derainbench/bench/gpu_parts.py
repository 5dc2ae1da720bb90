"""The parts of `check-gpu`. Each yields what it finds as it goes, since it may be stopped at any time."""

import itertools
import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from derainbench.bench.gpu_check import Finding, Outcome, failure
from derainbench.bench.names import Benchmark
from derainbench.bench.stand_ins import planned_runs
from derainbench.bench.suite import run_benchmarks
from derainbench.methods.building import build_network
from derainbench.methods.cards import Card
from derainbench.methods.recipes import Recipe
from derainbench.ops.tensors import base_filter_of
from derainbench.pipeline.forecast import training_rate
from derainbench.pipeline.progress import duration
from derainbench.support.gpus import try_gpu
from derainbench.support.machine import describe_machine
from derainbench.support.process import use_threads
from derainbench.training.losses import batch_loss

_SIDE = 32
# Relative. Rounding flips a few ReLUs and phases, which moves a gradient far more than it does a loss.
_LOSS_TOLERANCE, _GRADIENT_TOLERANCE = 1e-3, 0.05


def device_works(device: str, _scale: str) -> Iterator[Finding]:
    if device != "cpu" and (cause := try_gpu()):
        yield Finding(f"PyTorch cannot use a GPU: {cause}", Outcome.FAILED)
    else:
        machine = describe_machine(torch.device(device))
        yield Finding(f"{machine['device']}, with PyTorch {machine['torch']}")


def scan_against_peers(device: str, _scale: str) -> Iterator[Finding]:
    """A contest raises an error if its sides disagree."""
    is_rehearsal = device == "cpu"
    for contest in run_benchmarks(Benchmark.SCAN_BACKWARD if is_rehearsal else Benchmark.GPU_SCAN, is_rehearsal):
        ours, *peers = contest["sides"]
        ratios = ", ".join(f"{peer['ratio']:.1f}x as fast as {peer['name']}" for peer in peers)
        yield Finding(f"{contest['name']}: agrees, {1000 * ours['seconds']:.1f} ms, {ratios}")


def steps_against_cpu(device: str, scale: str) -> Iterator[Finding]:
    with planned_runs(scale) as runs:
        for network in dict.fromkeys(run.card.network for run in runs):
            run = next(run for run in runs if run.card.network == network)
            try:
                yield step_against_cpu(run.card, run.recipe, torch.device(device))
            except Exception as error:  # The other networks may work.
                yield failure(run.card.name, error)


def step_against_cpu(card: Card, recipe: Recipe, device: torch.device) -> Finding:
    """In float64 the CPU runs plain PyTorch, which shares no kernel with the device and compiles none."""
    torch.manual_seed(0)
    network, images = build_network(card), torch.rand(2, 2, 3, _SIDE, _SIDE)
    weights = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    before = torch.get_rng_state()
    expected = _loss_and_gradient(network.double(), recipe, *images.double())
    is_random = not torch.equal(before, torch.get_rng_state())

    def errors_on(where: torch.device) -> tuple[float, float]:
        network.to(where, torch.float32).load_state_dict(weights)
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # Its ten bits would hide a small fault.
            found = _loss_and_gradient(network, recipe, *images.to(where))
        loss, gradient = ((ours - wanted).norm() / wanted.norm() for ours, wanted in zip(found, expected, strict=True))
        return float(loss), float(gradient)

    loss, gradient = errors_on(device)
    differences = f"{card.name}: the loss differs by {loss:.0e} of itself, and the gradient by {gradient:.0e}"
    if not math.isfinite(loss + gradient):
        return Finding(f"{card.name}: the loss or its gradient is not finite", Outcome.FAILED)
    if is_random:
        return Finding(f"{card.name}: finite, but not compared. It draws random numbers, which differ between devices")
    if _are_small(loss, gradient):
        return Finding(differences)
    if not _are_small(*(10 * error for error in errors_on(torch.device("cpu")))):  # Rounding is a matter of luck.
        return Finding(f"{card.name}: finite, but not compared. Rounding to float32 moves it on the CPU too")
    return Finding(differences, Outcome.FAILED)


def _are_small(loss_error: float, gradient_error: float) -> bool:
    return loss_error <= _LOSS_TOLERANCE and gradient_error <= _GRADIENT_TOLERANCE


def _loss_and_gradient(network: nn.Module, recipe: Recipe, images: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    network.train().zero_grad()
    base_filter = base_filter_of(network)
    inputs = [images] if base_filter is None else [images, base_filter(images)]
    loss = batch_loss(recipe.loss, network, inputs, 0.8 * images + 0.1 * noise)
    loss.backward()
    gradient = torch.cat([p.grad.flatten() for p in network.parameters() if p.grad is not None])
    network.zero_grad()
    return loss.detach().cpu(), gradient.cpu()


def training_times(device: str, scale: str) -> Iterator[Finding]:
    seconds: list[float] = []
    with planned_runs(scale) as runs:
        for name, group in itertools.groupby(runs, lambda run: run.card.name):
            run, *others = group
            use_threads(run.threads)
            try:
                each = run.recipe.pixels * training_rate(run.card, run.recipe, run.data.split, torch.device(device))
            except Exception as error:  # Such as a batch that is too large for this GPU.
                yield failure(name, error)
                continue
            seconds += [each] * (1 + len(others))
            so_far = f"{len(seconds)} of {len(runs)} trainings take {duration(sum(seconds))}"
            yield Finding(f"{name}: {1 + len(others)} x {duration(each)}. So far, {so_far}")
    total, longest = duration(sum(seconds)), duration(max(seconds, default=0))
    yield Finding(f"{len(seconds)} trainings take about {total} on one such device. The longest takes {longest}")
