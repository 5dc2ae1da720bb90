"""Counts the instructions of the Triton scan in its machine code. It needs no GPU."""

import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import mangle_type

from derainbench.bench.scans import LEVELS
from derainbench.scan import gpu, gpu_kernels
from derainbench.scan.problem import KernelInputs

H100 = 90
_EXPONENTIAL, _LOAD = "MUFU.EX2", "LDG"


@dataclass(frozen=True)
class Launch:
    threads: int
    executed: Counter[str]  # by each thread, by operation
    registers: int
    spilled_bytes: int


def image_inputs(batch: int, side: int, channels: int, states: int, dtype: torch.dtype = torch.float32) -> KernelInputs:
    """Shapes without values, as one of FreqMamba's layers has them."""
    length, rank = side * side, -(-channels // 16)
    with torch.device("meta"):
        signal, coefficients = torch.empty(batch, length, channels), torch.empty(batch, length, 4, 2 * states + rank)
        weights, orders = torch.empty(1, 4, states + rank + 2, channels), torch.empty(4, length, dtype=torch.int32)
        return KernelInputs(
            signal.to(dtype), torch.empty(1, 0, 0), coefficients.to(dtype), weights, orders, states, True
        )


def launches(inputs: KernelInputs, architecture: int = H100) -> list[Launch]:
    """Those of the forward and the backward pass, compiled and not run."""
    found = []

    def compile_only(kernel: Any, programs: int, *arguments: Any, warps: int) -> None:
        named = dict(zip(kernel.arg_names, arguments, strict=True))
        code, usage = _machine_code(kernel, named, warps, architecture)
        executed = _executed(code, kernel, named, warps)
        found.append(Launch(programs * warps * 32, executed, usage["REG"], usage["STACK"] + usage["LOCAL"]))

    with patch.object(gpu, "launch", compile_only):
        output, last_state, starts = gpu.forward(inputs, keep_checkpoints=True)
        gpu.backward(inputs, starts, output, last_state)
    return found


def scan_costs() -> Iterator[dict[str, Any]]:
    """At each of FreqMamba's levels. PyTorch's sums over the directions, blocks and chunks are not counted."""
    for side, channels, states in LEVELS:
        found = launches(inputs := image_inputs(1, side, channels, states))
        updates = inputs.signal.numel() * len(inputs.orders) * states
        yield {
            "name": f"{side} x {side}, {channels} channels, {states} states",
            "instructions_per_update": sum(launch.threads * launch.executed.total() for launch in found) / updates,
            "registers": max(launch.registers for launch in found),
            "spilled_bytes": sum(launch.spilled_bytes for launch in found),
        }


def _machine_code(kernel: Any, named: dict[str, Any], warps: int, architecture: int) -> tuple[str, dict[str, int]]:
    constants = {name: value for name, value in named.items() if name.isupper()}
    kinds = {name: "constexpr" if name in constants else mangle_type(value) for name, value in named.items()}
    # As at a real launch, where PyTorch's tensors start at multiples of 16 bytes.
    aligned = {(i,): [["tt.divisibility", 16]] for i, value in enumerate(named.values()) if torch.is_tensor(value)}
    source = triton.compiler.ASTSource(kernel, kinds, constants, aligned)
    compiled = triton.compile(source, GPUTarget("cuda", architecture, 32), {"num_warps": warps} | gpu.COMPILER_OPTIONS)
    with tempfile.NamedTemporaryFile() as file:
        file.write(compiled.asm["cubin"])
        file.flush()
        code = subprocess.check_output(
            [triton.knobs.nvidia.cuobjdump.path, "-sass", "-res-usage", file.name], text=True
        )
    return code, {name: int(amount) for name, amount in re.findall(r"\b(REG|STACK|LOCAL):(\d+)", code)}


def _executed(code: str, kernel: Any, named: dict[str, Any], warps: int) -> Counter[str]:
    """Every branch counts as not taken, except in a loop. None lies inside another, but any may be unrolled."""
    lines = list(_instructions(code))
    executed = Counter(operation for _, operation, _ in lines)
    for end, operation, operands in lines:
        if operation.startswith("BRA") and (start := int(operands.split()[-1], 16)) < end:
            body = Counter(inside for address, inside, _ in lines if start <= address <= end)
            if kernel is gpu_kernels.carry:
                unrolled = body[_EXPONENTIAL] * warps * 32 // (named["SPAN"] * named["COLUMNS"])
                turns = -(-named["chunks"] // named["SPAN"]) // unrolled
            elif body[_EXPONENTIAL]:
                turns = named["STATES"] // (body[_EXPONENTIAL] // gpu.CHUNK)
            else:  # Each turn reads one coefficient and one weight.
                turns = named["RANK"] // (body[_LOAD] // 2)
            executed.update({inside: count * (turns - 1) for inside, count in body.items()})
    return executed


def _instructions(code: str) -> Iterator[tuple[int, str, str]]:
    """The address, operation and operands of each, up to the padding at the end."""
    for address, operation, operands in re.findall(r"/\*([0-9a-f]{4,})\*/\s+(?:@\S+ )?([\w.]+)([^;]*);", code):
        if operation == "BRA" and int(operands.split()[-1], 16) == int(address, 16):
            return
        yield int(address, 16), _LOAD if operation.startswith(f"{_LOAD}.") else operation, operands
