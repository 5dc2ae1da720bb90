"""Counts a network's multiply-accumulates (MACs). The field prints them as "GFLOPs"."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from derainbench.ops import pricing
from derainbench.ops.simd.threads import plain_layers
from derainbench.ops.tensors import base_filter_of
from derainbench.support.errors import UserError

# Beside views and pointwise operators, these move data or do a few operations per value. Any other must have a count.
_NEGLIGIBLE = """
    _local_scalar_dense _softmax _to_copy _unsafe_view adaptive_max_pool2d amax amin arange argmax cat complex
    constant_pad_nd copy empty empty_like fill flip floor_divide full full_like gather hardswish index index_put
    index_select linalg_vector_norm linspace masked_fill max mean min new_empty new_full new_ones new_zeros nonzero ones
    ones_like pad pixel_shuffle pixel_unshuffle polar prelu randn repeat roll scalar_tensor squeeze stack std sum topk
    unsqueeze var zero zeros zeros_like
""".split()  # noqa: SIM905


def count_macs(network: nn.Module, size: int) -> dict[str, float]:
    """By kind, for one size x size image. "dense" is the conventional count: convolutions and matrix products."""
    image = torch.rand(1, 3, size, size, generator=torch.Generator().manual_seed(0))
    base_filter, tally = base_filter_of(network), _Tally()
    inputs = (image,) if base_filter is None else (image, base_filter(image))
    # Without autograd, an operator arrives whole, and not as the parts that it is computed from.
    with torch.inference_mode(), plain_layers(), pricing.counter.set(tally.charged), tally:
        network.eval()(*inputs)
    if uncounted := sorted(tally.uncounted):
        raise UserError(f"{type(network).__name__} uses operators whose cost is not known: {', '.join(uncounted)}")
    # Parts that run outside PyTorch declare their own cost.
    for module in network.modules():
        if declare := getattr(module, "untraced_macs", None):
            tally.macs["filter"] += declare(size, size)
    return {kind: float(macs) for kind, macs in sorted(tally.macs.items()) if macs}


class _Tally(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.macs, self.uncounted, self._is_paid = defaultdict[str, float](float), set[str](), False

    @contextmanager
    def charged(self, kind: str, macs: float) -> Iterator[None]:
        self.macs[kind] += macs
        self._is_paid = True
        yield
        self._is_paid = False

    def __torch_dispatch__(self, operator: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, operator.overloadpacket.__name__
        is_negligible = torch.Tag.pointwise in operator.tags or name.removesuffix("_") in _NEGLIGIBLE
        if self._is_paid or is_negligible or operator.is_view:
            return operator(*args, **kwargs)
        if name not in _COUNTS and operator.overloadpacket not in flop_registry:
            with self:
                if (result := operator.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
        result = operator(*args, **kwargs)
        if name in _COUNTS:
            kind, count = _COUNTS[name]
            self.macs[kind] += count(result, *args, **kwargs)
        elif flops := flop_registry.get(operator.overloadpacket):
            self.macs["dense"] += flops(*args, **kwargs, out_val=result) / 2
        else:
            self.uncounted.add(f"{operator.namespace}::{name}")
        return result


def _fft(copies: int, result: Tensor, given: Tensor, s: Any = None, dim: Any = (-2, -1), norm: Any = None) -> float:
    maps = max(result, given, key=Tensor.numel)  # Half a spectrum is the smaller side.
    return pricing.fft_macs(copies * maps.numel(), math.prod(maps.shape[axis] for axis in dim))


def _scan(_: Any, signal: Tensor, _steps: Tensor, coefficients: Tensor, *rest: Any) -> float:
    # Per state: the decay's exponent, the decay, the input and the output. Then the step's projection and D.
    (_, _, directions, width), states = coefficients.shape, rest[2]
    return signal.numel() * directions * (4 * states + (width - 2 * states) + 2)


def _attention(_: Tensor, query: Tensor, key: Tensor, value: Tensor, *_rest: Any, **_options: Any) -> float:
    return query.shape[:-1].numel() * key.shape[-2] * (query.shape[-1] + value.shape[-1])


def _pool(result: Tensor, _: Tensor, window: list[int], *_rest: Any) -> float:
    return result.numel() * window[0] * window[-1]


def _norm(plain: int, weight_at: int, result: Tensor, *arguments: Any) -> float:
    has_weight = len(arguments) > weight_at and arguments[weight_at] is not None
    return result.numel() * (plain + has_weight)


_OTHER = "normalise_and_resize"  # at the rates of fvcore, with which the field counts
_COUNTS: dict[str, tuple[str, Callable[..., float]]] = {
    "scaled_dot_product_attention": ("dense", _attention),
    "selective_scan": ("scan", _scan),
    **dict.fromkeys(("fft_rfft2", "fft_irfft2"), ("fft", partial(_fft, 1))),
    **dict.fromkeys(("fft_fft2", "fft_ifft2"), ("fft", partial(_fft, 2))),
    **dict.fromkeys(("avg_pool2d", "max_pool2d"), ("pool", _pool)),
    **dict.fromkeys(("layer_norm", "group_norm"), (_OTHER, partial(_norm, 4, 2))),
    "instance_norm": (_OTHER, partial(_norm, 4, 1)),
    "batch_norm": (_OTHER, partial(_norm, 1, 1)),
    "adaptive_avg_pool2d": (_OTHER, lambda _, given, *_rest: given.numel()),
    "upsample_nearest2d": (_OTHER, lambda result, *_: result.numel()),
    **dict.fromkeys(("upsample_bilinear2d", "grid_sampler"), (_OTHER, lambda result, *_: 4 * result.numel())),
}
