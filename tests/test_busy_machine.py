"""Two threads on one core stand for a machine where another process is busy."""

import os
import sys

import pytest
from processes import run

TIMING = """
import os, time
from derainbench.support.process import configure_process

configure_process()
import torch

values = torch.ones(2**20)

def processor_seconds(threads):
    torch.set_num_threads(threads)
    values.sin()
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), [min(os.sched_getaffinity(0))])
    started = time.process_time()
    for _ in range(100):
        values.sin()
    return time.process_time() - started

print(processor_seconds(2) / processor_seconds(1))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs to bind threads to a core")
def test_a_waiting_thread_gives_up_its_core():
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    assert float(run(sys.executable, "-c", TIMING, env=environment)) < 3
