"""What the scan's back ends are compared with."""

import torch
from torch.nn import functional

from derainbench.scan import ScanProblem
from derainbench.scan.orders import spatial_orders


def recurrence(u, delta, A, B, C, D=None, z=None, delta_bias=None, delta_softplus=False):
    """Mamba's equations as written, sharing nothing with the package."""
    batch, dim, length = u.shape

    def per_channel(tensor):
        if tensor.dim() == 2:
            return tensor[None, :, :, None].expand(batch, -1, -1, length)
        tensor = tensor[:, None] if tensor.dim() == 3 else tensor
        return tensor.repeat_interleave(dim // tensor.shape[1], dim=1)

    dt = delta if delta_bias is None else delta + delta_bias[:, None]
    dt = functional.softplus(dt, threshold=500) if delta_softplus else dt
    h, ys = 0, []
    for step, x, b, c in zip(*(t.unbind(-1) for t in (dt, u, per_channel(B), per_channel(C))), strict=True):
        h = torch.exp(step[..., None] * A) * h + (step * x)[..., None] * b
        ys.append((h * c).sum(-1))
    y = torch.stack(ys, -1) + (0 if D is None else D[:, None] * u)
    return (y if z is None else y * functional.silu(z)), h


def assert_same_results_and_gradients(ours, oracle, tensors):
    results = []
    for function, dtype in ((ours, torch.float32), (oracle, torch.float64)):
        inputs = {name: tensor.to(dtype, copy=True).requires_grad_() for name, tensor in tensors.items()}
        y, h = function(**inputs)
        generator = torch.Generator().manual_seed(1)
        sum((t * torch.randn(t.shape, generator=generator)).sum() for t in (y, h)).backward()
        results.append({"y": y, "h": h, **{name: tensor.grad for name, tensor in inputs.items()}})
    for name, expected in results[1].items():
        assert results[0][name].shape == expected.shape
        assert (results[0][name] - expected).norm() <= 1e-4 * expected.norm() + 1e-30, name


def mamba_inputs(batch, dim, states, length, b_shape=None, c_shape=None):
    torch.manual_seed(0)
    return {
        "u": torch.randn(batch, dim, length),
        "delta": torch.randn(batch, dim, length),
        "A": -torch.rand(dim, states) * 4 - 0.05,
        "B": torch.randn(b_shape or (batch, states, length)),
        "C": torch.randn(c_shape or (batch, states, length)),
    }


def image_problem(batch, channels, states, rank, orders):
    torch.manual_seed(0)
    length = orders.shape[1]
    return {
        "signal": torch.randn(batch, length, channels),
        "coefficients": torch.randn(batch, length, 4, 2 * states + rank),
        "A": -torch.rand(1, 4, states, channels) * 3,
        "step_weight": torch.randn(1, 4, rank, channels),
        "step_bias": torch.randn(1, 4, channels) - 2,
        "D": torch.randn(1, 4, channels),
    }


def check_operator(channels, states, with_steps, device, dtype, side=(5, 7)):
    """PyTorch's own checks of the schema, the fake kernels, autograd and compilation, for both passes."""
    orders = spatial_orders(*side, torch.device(device))
    tensors = {name: t.to(device, dtype) for name, t in image_problem(1, channels, states, 1, orders).items()}
    signal, weights = tensors["signal"], ScanProblem(**tensors, orders=orders).weight_rows().float()
    steps = torch.randn_like(signal) if with_steps else signal.new_empty(1, 0, 0)
    inputs, options = (signal, steps, tensors["coefficients"], weights), (orders, states, True)
    operators = torch.ops.derainbench
    output, state, checkpoints = operators.selective_scan(*inputs, *options, True)
    backward_arguments = *inputs, *options, checkpoints, output, state
    torch.library.opcheck(
        operators.selective_scan_backward.default, backward_arguments, test_utils=["test_schema", "test_faketensor"]
    )
    torch.library.opcheck(operators.selective_scan.default, (*(t.requires_grad_() for t in inputs), *options, True))
