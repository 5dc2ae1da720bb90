"""A description of the machine, kept beside timings and trained weights."""

import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from derainbench.support.parallel import usable_cores

if TYPE_CHECKING:
    import torch


@cache
def processor_name() -> str:
    """Found without torch, for planning. Cloud processors of different generations share a model name."""
    with suppress(OSError):
        first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
        return " ".join(re.findall(r"^(?:model name|cpu family|model|CPU part)\s*: (.*)", first, re.MULTILINE))
    return platform.processor()


def describe_machine(device: torch.device) -> dict[str, Any]:
    import torch

    processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    return {
        "processor": processor,
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "cores": usable_cores(),
        "threads": torch.get_num_threads(),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        "torch": str(torch.__version__),
    }
