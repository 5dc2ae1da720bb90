"""The two networks against the same networks in plain PyTorch, compiled, and in inference runtimes."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from derainbench import create
from derainbench.bench.contest import OURS, Contest, Work, available
from derainbench.bench.runtimes import COMPILER, Forward, prepared
from derainbench.bench.scans import LOOP, peer_scans
from derainbench.datasets.store import open_dataset
from derainbench.measure.cost import median_seconds
from derainbench.measure.macs import count_macs
from derainbench.methods.library import load_card
from derainbench.ops.simd.threads import plain_layers
from derainbench.scan.dispatch import BackEnd, scanning_with
from derainbench.scan.reference import reference_scan
from derainbench.training.loading import temporary_pairs
from derainbench.training.losses import batch_loss
from derainbench.training.steps import Learner

_EAGER = "eager, channels last"
_SETTLED = 1000  # an iteration by which the loader keeps each image's base layer, as for most of a run
_NOT_MAMBAPY = {"mambapy": "without gradients it is slower than the loop over these levels together; see 'bench scan'"}


def _plain(work: Work, scan: BackEnd = reference_scan) -> Work:
    def run() -> list[Any]:
        with plain_layers(), scanning_with(scan):
            return work()

    return run


@torch.no_grad()
def _change(network: nn.Module, images: Tensor) -> list[Any]:
    return [network.eval()(images) - images]


def _peak_macs_per_second() -> float:
    """Of a large convolution, which oneDNN runs close to the processor's limit."""
    convolve = partial(torch.conv2d, torch.rand(8, 64, 64, 128).permute(0, 3, 1, 2), torch.rand(128, 128, 3, 3))
    return convolve().numel() * 128 * 9 / median_seconds(convolve, 1)


def freqmamba_inference(shrink: int) -> Iterator[Contest]:
    network = create("freqmamba")
    seconds_per_pixel = count_macs(network, 64)["dense"] / 64**2 / _peak_macs_per_second()
    for height, width in ((256 // shrink, 256 // shrink), (321 // shrink, 481 // shrink)):
        work = partial(_change, network, torch.rand(1, 3, height, width))
        bound = "its matrix products at this machine's peak rate", seconds_per_pixel * height * width
        name = f"FreqMamba, inference: {width} x {height}"
        yield Contest(name, work, {f"plain layers, {LOOP}": _plain(work)}, skipped=_NOT_MAMBAPY, yardstick=bound)


def freqmamba_training(shrink: int) -> Iterator[Contest]:
    network, recipe = create("freqmamba"), load_card("freqmamba").recipe
    assert recipe is not None

    def step(images: Tensor, target: Tensor) -> list[Any]:
        loss = batch_loss(recipe.loss, network, [images], target)
        return [
            loss,
            torch.cat([gradient.flatten() for gradient in torch.autograd.grad(loss, [*network.parameters()])]),
        ]

    side, (scans, skipped) = 64 // shrink, peer_scans()  # mambapy would pad any side but a power of two.
    work = partial(step, *torch.rand(2, 2, 3, side, side))
    peers = {f"plain layers, {name}": _plain(work, scan) for name, scan in scans.items()}
    name = "FreqMamba, forward and backward"
    # A phase near the branch cut can fall on either side, which moves the gradient a little.
    yield Contest(f"{name}: 2 x {side} x {side}", work, peers, tolerance=0.05, skipped=skipped)
    _, side, batch = recipe.stages[0]
    work = partial(step, *torch.rand(2, batch, 3, side := side // shrink, side))
    yield Contest(f"{name}: {batch} x {side} x {side}", work, {}, skipped={"peers": "they need too much memory"})


class _EagerGSDerainNet(nn.Module):
    """As one would write it in PyTorch, sharing the given network's filter and layers."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.base_filter, self.layers = network.base_filter, network.layers.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor, base: Tensor) -> Tensor:
        def apply(layer: Any, features: Tensor) -> Tensor:
            return layer.norm(nn.Conv2d.forward(layer.conv, features))

        first, *hidden, last = self.layers
        features = apply(first, (images - base).contiguous(memory_format=torch.channels_last)).relu_()
        for inner, outer in zip(hidden[::2], hidden[1::2], strict=True):
            features = features + apply(outer, apply(inner, features).relu_()).relu_()
        return images + apply(last, features)


@torch.no_grad()
def _restored(forward: Forward, base_filter: Any, images: Tensor) -> list[Any]:
    return [forward(images, base_filter(images))]


def gsderainnet_inference(shrink: int) -> Iterator[Contest]:
    """Every side filters with this project's filter, which no runtime could take in."""
    network: Any = create("gsderainnet").eval()
    nn.init.ones_(network.layers[-1].norm.weight)  # Or the image itself would hide a wrong residual.
    for height, width in ((321, 481), (1080, 1920), (3000, 4000)):
        images = torch.rand(1, 3, height := height // shrink, width := width // shrink)
        plain = _EagerGSDerainNet(copy.deepcopy(network)).eval()
        with torch.no_grad():
            runtimes, skipped = prepared(plain, (images, network.base_filter(images)), with_compiler=shrink == 1)
        sides: dict[str, Work] = {
            name: partial(_restored, forward, network.base_filter, images)
            for name, forward in ({OURS: network, _EAGER: plain} | runtimes).items()
        }
        yield Contest(f"GSDerainNet, inference: {width} x {height}", sides.pop(OURS), sides, 1e-5, skipped)


def gsderainnet_training(shrink: int) -> Iterator[Contest]:
    card = load_card("gsderainnet", {"recipe": {"patch": 64 // shrink, "learning_rate": 1e-12}})
    assert card.recipe is not None
    ours, eager, compiled = (Learner(card, card.recipe, 0, torch.device("cpu")) for _ in range(3))
    eager.network, compiled.network = _EagerGSDerainNet(eager.network), _EagerGSDerainNet(compiled.network)
    with temporary_pairs(open_dataset("demo-rain").split("train")) as pairs:

        def step(learner: Learner) -> list[Any]:
            return [learner.step(_SETTLED, learner.sampler(pairs)), next(learner.network.parameters()).grad]

        def compiled_step() -> Work:
            compiled.network.compile(dynamic=False)
            step(compiled)
            return partial(step, compiled)

        sides, skipped = available({COMPILER: compiled_step} if shrink == 1 else {})
        name = f"GSDerainNet, a training step with its data loading: 20 x {64 // shrink} x {64 // shrink}"
        # Rounding flips a few ReLUs.
        yield Contest(name, partial(step, ours), {_EAGER: partial(step, eager)} | sides, 0.05, skipped)
