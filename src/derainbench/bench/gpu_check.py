"""Checks a GPU within a set time. Each part has a process of its own, so that one that hangs can be stopped."""

import importlib
import multiprocessing
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from multiprocessing.connection import Connection

from derainbench.support.errors import describe_error
from derainbench.support.process import configure_process


class Outcome(StrEnum):
    PASSED = "ok"
    UNFINISHED = "UNFINISHED"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Finding:
    text: str
    outcome: Outcome = Outcome.PASSED


@dataclass(frozen=True)
class Part:
    title: str
    function: str  # by its full name, since only the part's own process imports PyTorch
    due: float  # the share of the time by which it must end. It inherits what those before it have left.


DEVICE = Part("The device", "derainbench.bench.gpu_parts.device_works", 0.1)
PARTS = (
    Part("The scan against its peers", "derainbench.bench.gpu_parts.scan_against_peers", 0.3),
    Part("Each network's loss and gradient against the CPU's", "derainbench.bench.gpu_parts.steps_against_cpu", 0.6),
    Part("The time of the scale's trainings", "derainbench.bench.gpu_parts.training_times", 1.0),
)


def findings_of(part: Part, device: str, scale: str, deadline: float) -> Iterator[Finding]:
    """`deadline` is on the clock of `time.monotonic`."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    with sender:
        (process := context.Process(target=_work, args=(part, device, scale, sender))).start()
    try:
        while (left := deadline - time.monotonic()) > 0 and receiver.poll(left):
            if (finding := receiver.recv()) is None:
                return
            yield finding
        yield Finding("this part ran out of time", Outcome.UNFINISHED)
    except EOFError:
        process.join(1)
        yield Finding(f"this part's process ended with status {process.exitcode}", Outcome.FAILED)
    finally:
        receiver.close()
        process.kill()
        process.join(1)


def failure(subject: str, error: Exception) -> Finding:
    return Finding(f"{subject}: {describe_error(error) or f'{type(error).__name__}: {error}'}", Outcome.FAILED)


def _work(part: Part, device: str, scale: str, sender: Connection) -> None:
    configure_process()
    module, _, name = part.function.rpartition(".")
    try:
        for finding in getattr(importlib.import_module(module), name)(device, scale):
            sender.send(finding)
    except Exception as error:  # CUDA's and Triton's errors are what the check is there to find.
        sender.send(failure("stopped", error))
    sender.send(None)
