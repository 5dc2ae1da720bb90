"""Counts a network's multiply-accumulates (MACs) with fvcore. The field prints them as "GFLOPs"."""

import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import torch
from fvcore.nn import FlopCountAnalysis
from fvcore.nn.jit_handles import get_shape
from torch import nn

from derainbench.ops.tensors import base_filter_of
from derainbench.support.errors import UserError

# Operators that move data or do a few operations per value. Any other must have a count.
_NEGLIGIBLE = """
    abs add addcmul amax amin angle atan2 clamp clamp_min clone complex copy cos div exp expand_as
    fill flip floor_divide gather gelu gt imag index_select leaky_relu log log1p lt max maximum mean min
    minimum mul neg new_empty new_ones new_zeros ones_like pad pixel_shuffle pixel_unshuffle polar pow prelu real
    reciprocal relu remainder repeat rsqrt rsub sigmoid silu sin softmax softplus sqrt square std sub sum tanh
    var where zeros_like unflatten lift_fresh detach mT numpy_T alias resolve_conj resolve_neg
    linalg_vector_norm hardtanh hardswish elu mish view_as view_as_real view_as_complex tile roll
    adaptive_max_pool2d ge le eq ne sign round floor masked_fill zero_ empty_like full_like type_as argmax topk
    linspace randn
""".split()  # noqa: SIM905
_DENSE = ("conv", "linear", "addmm", "bmm", "matmul", "einsum", "attention")
_KINDS = ("fft", "scan", "wavelet", "pool")


def count_macs(network: nn.Module, size: int) -> dict[str, float]:
    """By kind, for one size x size image. "dense" is the conventional count: convolutions and matrix products."""
    image = torch.rand(1, 3, size, size, generator=torch.Generator().manual_seed(0))
    base_filter = base_filter_of(network)
    inputs = (image,) if base_filter is None else (image, base_filter(image))
    analysis = FlopCountAnalysis(network.eval(), inputs).unsupported_ops_warnings(False)
    analysis.uncalled_modules_warnings(False).tracer_warnings("none").set_op_handle(**_handlers())
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        by_operator = analysis.by_operator()
    if uncounted := sorted(analysis.unsupported_ops()):
        raise UserError(f"{type(network).__name__} uses operators whose cost is not known: {', '.join(uncounted)}")

    counts: dict[str, float] = defaultdict(float)
    for operator, macs in by_operator.items():
        counts["dense" if operator in _DENSE else operator if operator in _KINDS else "normalise_and_resize"] += macs
    # Parts that run outside PyTorch declare their own cost.
    for module in network.modules():
        if declare := getattr(module, "untraced_macs", None):
            counts["filter"] += declare(size, size)
    return {kind: float(macs) for kind, macs in sorted(counts.items()) if macs}


def fft_macs(transforms: int, points: int) -> float:
    """A real FFT takes about 2.5 N log2 N operations, which is half as many MACs."""
    return transforms * 1.25 * points * math.log2(max(points, 2))


def _handlers() -> dict[str, Callable[..., Any]]:
    def fft(real_side: int, complex_input: bool = False) -> Callable[..., Any]:
        def count(inputs: list[Any], outputs: list[Any]) -> Counter[str]:
            shape = _shape([inputs, outputs][real_side][0])
            points = math.prod(shape[axis] for axis in _constants(inputs[2]))
            transforms = math.prod(shape) // points
            return Counter(fft=int(fft_macs(2 * transforms if complex_input else transforms, points)))

        return count

    def scan(inputs: list[Any], outputs: list[Any]) -> Counter[str]:
        # Per state: the decay's exponent, the decay, the input and the output. Then the step's projection and D.
        values, (_, _, directions, width) = math.prod(_shape(inputs[0])), _shape(inputs[2])
        states = inputs[5].toIValue()
        return Counter(scan=values * directions * (4 * states + (width - 2 * states) + 2))

    def attention(inputs: list[Any], _: list[Any]) -> Counter[str]:
        query, key, value = map(_shape, inputs[:3])
        return Counter(attention=math.prod(query[:-1]) * key[-2] * (query[-1] + value[-1]))

    def pool(inputs: list[Any], outputs: list[Any]) -> Counter[str]:
        window = _constants(inputs[1])
        return Counter(pool=math.prod(_shape(outputs[0])) * window[0] * window[-1])

    free: dict[str, Callable[..., Any]] = {
        f"aten::{name}{suffix}": lambda *_: Counter() for name in _NEGLIGIBLE for suffix in ("", "_")
    }
    return free | {
        "aten::avg_pool2d": pool,
        "aten::max_pool2d": pool,
        "aten::fft_rfft2": fft(0),
        "aten::fft_irfft2": fft(1),
        "aten::fft_fft2": fft(0, complex_input=True),
        "aten::fft_ifft2": fft(0, complex_input=True),
        "aten::scaled_dot_product_attention": attention,
        "derainbench::selective_scan": scan,
        # NAFNet's, at the five that fvcore counts for PyTorch's own.
        "prim::PythonOp.LayerNormFunction": lambda inputs, _: Counter(layer_norm=5 * math.prod(_shape(inputs[0]))),
        "prim::PythonOp.HaarPackets": lambda inputs, _: Counter(wavelet=2 * math.prod(_shape(inputs[0]))),
    }


def _shape(value: Any) -> list[int]:
    return get_shape(value) or []


def _constants(value: Any) -> list[int]:
    return value.toIValue() or [item.toIValue() for item in value.node().inputs()]
