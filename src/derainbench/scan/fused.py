"""The fused scan as a PyTorch operator, which autograd, `torch.compile` and `torch.export` treat as one step."""

import importlib
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from derainbench.scan import cpu
from derainbench.scan.problem import KernelInputs, ScanProblem

_FORWARD, _BACKWARD = "derainbench::selective_scan", "derainbench::selective_scan_backward"
_INPUTS = "Tensor signal, Tensor steps, Tensor coefficients, Tensor weights, Tensor orders, int states, bool softplus"
# Not `torch.library.custom_op`: its first call imports the compiler, which adds a second to every command.
torch.library.define(
    _FORWARD, f"({_INPUTS}, bool keep_checkpoints) -> (Tensor, Tensor, Tensor)", tags=torch.Tag.pt2_compliant_tag
)
torch.library.define(
    _BACKWARD,
    f"({_INPUTS}, Tensor checkpoints, Tensor d_output, Tensor d_state) -> (Tensor, Tensor, Tensor, Tensor)",
    tags=torch.Tag.pt2_compliant_tag,
)


def fused_scan(problem: ScanProblem) -> tuple[Tensor, Tensor]:
    """Like `reference_scan`, with results in float32. Triton's kernels serve a CUDA device, and Numba's the CPU."""
    signal = problem.signal
    steps = signal.new_empty(1, 0, 0) if problem.steps is None else problem.steps
    tensors = [t.contiguous() for t in (signal, steps, problem.coefficients, problem.weight_rows().float())]
    keep_checkpoints = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
    orders = problem.orders.to(signal.device, torch.int32)
    output, last_state, _ = torch.ops.derainbench.selective_scan.default(
        *tensors, orders, int(problem.states), problem.softplus, keep_checkpoints
    )
    return output, last_state


def numba_scan(problem: ScanProblem) -> tuple[Tensor, Tensor]:
    """On the CPU, wherever the tensors lie."""
    output, last_state = fused_scan(problem.mapped(Tensor.cpu))
    return output.to(problem.signal.device), last_state.to(problem.signal.device)


def _launcher(signal: Tensor) -> Any:
    """The module that has `forward`, `backward` and `checkpoint_shape` for this device."""
    return importlib.import_module("derainbench.scan.gpu") if signal.is_cuda else cpu


def _split(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """The inputs that both passes take, and then the remaining arguments."""
    count = len(KernelInputs._fields)
    return KernelInputs(*arguments[:count]), *arguments[count:]


def _contiguous(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(value.contiguous() if isinstance(value, Tensor) else value for value in arguments)


@torch.library.impl(_FORWARD, ("cpu", "cuda"))
def _forward(*arguments: Any) -> tuple[Tensor, Tensor, Tensor]:
    """The output, the last state, and the states from which the backward pass computes the others again."""
    inputs, keep_checkpoints = _split(_contiguous(arguments))
    return _launcher(inputs.signal).forward(inputs, keep_checkpoints)


@torch.library.impl(_BACKWARD, ("cpu", "cuda"))
def _backward(*arguments: Any) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    inputs, checkpoints, d_output, d_state = _split(_contiguous(arguments))
    launcher = _launcher(inputs.signal)
    if checkpoints.numel() == 0:  # The graph was exported without gradients.
        checkpoints = launcher.forward(inputs, keep_checkpoints=True)[2]
    return launcher.backward(inputs, checkpoints, d_output, d_state)


@torch.library.register_fake(_FORWARD)
def _forward_shapes(*arguments: Any) -> tuple[Tensor, ...]:
    inputs, keep_checkpoints = _split(arguments)
    checkpoints = _launcher(inputs.signal).checkpoint_shape(inputs) if keep_checkpoints else (0,)
    return tuple(inputs.weights.new_empty(shape) for shape in (inputs.signal.shape, inputs.state_shape, checkpoints))


@torch.library.register_fake(_BACKWARD)
def _backward_shapes(*arguments: Any) -> tuple[Tensor, ...]:
    inputs = _split(arguments)[0]
    return tuple(inputs.weights.new_empty(tensor.shape) for tensor in inputs[:4])


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    *tensors, ctx.states, ctx.softplus, _ = inputs
    ctx.save_for_backward(*tensors, output[2])
    ctx.mark_non_differentiable(output[2])
    ctx.set_materialize_grads(False)  # Zeros for the checkpoints would be wasted.


@once_differentiable
def _gradients(ctx: Any, d_output: Tensor | None, d_state: Tensor | None, _: None) -> tuple[Tensor | None, ...]:
    *tensors, checkpoints = ctx.saved_tensors
    inputs = KernelInputs._make([*tensors, ctx.states, ctx.softplus])
    d_output = inputs.weights.new_zeros(inputs.signal.shape) if d_output is None else d_output
    d_state = inputs.weights.new_zeros(inputs.state_shape) if d_state is None else d_state
    gradients = torch.ops.derainbench.selective_scan_backward.default(*inputs, checkpoints, d_output, d_state)
    return *gradients, None, None, None, None


torch.library.register_autograd(_FORWARD, _gradients, setup_context=_save)
