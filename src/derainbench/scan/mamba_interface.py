"""mamba-ssm's calling convention, on this project's kernels."""

import math

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from derainbench.ops.layers.transposing import transposed
from derainbench.scan.dispatch import selective_scan
from derainbench.scan.problem import ScanProblem


def selective_scan_fn(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    D: Tensor | None = None,
    z: Tensor | None = None,
    delta_bias: Tensor | None = None,
    delta_softplus: bool = False,
    return_last_state: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    """A drop-in for `mamba_ssm.ops.selective_scan_interface.selective_scan_fn` on real-valued input.

    u, delta, z: (batch, dim, length). A: (dim, states). D, delta_bias: (dim,).
    B, C: (batch, states, length), (batch, groups, states, length) or (dim, states).
    Returns the output, in u's shape and type, and on request the last state (batch, dim, states).
    """
    _check(u, A, B, C, delta=delta, z=z, D=D, delta_bias=delta_bias)
    precision = torch.promote_types(u.dtype, torch.float32)
    zeros = u.new_zeros(u.shape[1])
    given = u, delta, A, B, C, zeros if D is None else D, zeros if delta_bias is None else delta_bias
    scan = _scan_with_fixed_coefficients if 2 in (B.dim(), C.dim()) else _scan
    output, last_state = scan(*(tensor.to(precision) for tensor in given), softplus=bool(delta_softplus))
    if z is not None:
        output = output * functional.silu(z.to(precision))
    output = output.to(u.dtype)
    return (output, last_state) if return_last_state else output


def _check(u: Tensor, A: Tensor, B: Tensor, C: Tensor, **others: Tensor | None) -> None:
    if u.dim() != 3 or A.dim() != 2:
        raise ValueError("selective_scan_fn: u must be (batch, dim, length) and A (dim, states)")
    (batch, dim, length), states = u.shape, A.shape[1]
    for name, tensor in {"u": u, "A": A, "B": B, "C": C, **others}.items():
        if tensor is None:
            continue
        if tensor.is_complex():
            raise ValueError(f"selective_scan_fn: {name} is complex; only real values are supported")
        shapes: list[tuple[int, ...]] = [(batch, dim, length)]
        if name in ("D", "delta_bias"):
            shapes = [(dim,)]
        elif name == "A":
            shapes = [(dim, states)]
        elif name in ("B", "C"):
            groups = tensor.shape[1] if tensor.dim() == 4 and dim % tensor.shape[1] == 0 else 1
            shapes = [(batch, states, length), (batch, groups, states, length), (dim, states)]
        if tuple(tensor.shape) not in shapes:
            expected = " or ".join(map(str, shapes))
            raise ValueError(f"selective_scan_fn: {name} has shape {tuple(tensor.shape)}, expected {expected}")


def _scan(*tensors: Tensor, softplus: bool) -> tuple[Tensor, Tensor]:
    u, delta, A, B, C, D, delta_bias = tensors
    (batch, dim, length), states = u.shape, A.shape[1]
    B, C = (tensor.unsqueeze(1) if tensor.dim() == 3 else tensor for tensor in (B, C))
    groups = math.lcm(B.shape[1], C.shape[1])
    channels = dim // groups
    coefficients = torch.cat([t.repeat_interleave(groups // t.shape[1], dim=1) for t in (B, C)], dim=2)

    def channels_last(tensor: Tensor, rows: int) -> Tensor:
        return transposed(tensor.reshape(batch * groups, rows, length))

    output, last_state = selective_scan(
        ScanProblem(
            signal=channels_last(u, channels),
            steps=channels_last(delta, channels),
            coefficients=channels_last(coefficients, 2 * states).unsqueeze(2),
            A=A.reshape(groups, 1, channels, states).transpose(2, 3),
            step_weight=A.new_empty(groups, 1, 0, channels),
            step_bias=delta_bias.reshape(groups, 1, channels),
            D=D.reshape(groups, 1, channels),
            orders=torch.arange(length, dtype=torch.int32, device=u.device).unsqueeze(0),
            softplus=softplus,
        )
    )
    return transposed(output).view(u.shape), last_state.transpose(2, 3).reshape(batch, dim, states)


def _scan_with_fixed_coefficients(*tensors: Tensor, softplus: bool) -> tuple[Tensor, Tensor]:
    """A B or C that is fixed per channel is a gain on each state, so the states are scanned one by one."""
    u, delta, A, B, C, D, delta_bias = tensors
    ones = u.new_ones(u.shape[0], 1, u.shape[2])

    def one_state(n: int) -> tuple[Tensor, Tensor]:
        b, c = (ones if tensor.dim() == 2 else tensor[..., n : n + 1, :] for tensor in (B, C))
        b_gain, c_gain = (tensor[:, n : n + 1] if tensor.dim() == 2 else 1.0 for tensor in (B, C))
        y, h = _scan(u, delta, A[:, n : n + 1], b, c, torch.zeros_like(D), delta_bias, softplus=softplus)
        return y * (b_gain * c_gain), h * b_gain

    output, last_states = u * D.unsqueeze(1), []
    for n in range(A.shape[1]):
        y, h = checkpoint(one_state, n, use_reentrant=False)
        output = output + y
        last_states.append(h)
    return output, torch.cat(last_states, dim=2)
