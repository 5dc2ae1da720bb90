"""The commands that check the GPU path."""

import sys
import time
from importlib.util import find_spec
from typing import Annotated, Literal

from typer import Option

from derainbench.cli.common import print_columns, print_json
from derainbench.cli.workflow import ScaleName
from derainbench.support.errors import UserError

_UNFINISHED_STATUS = 3  # 2 is for a wrong command line


def check_gpu(
    scale: ScaleName = "paper",
    minutes: Annotated[float, Option(min=0, max=1440, help="It ends within this time.")] = 7.5,
    device: Annotated[Literal["cuda", "cpu"], Option(help="cpu rehearses the check without a GPU.")] = "cuda",
) -> None:
    """Check a GPU before a long run: the scan, agreement with the CPU, and the scale's time. It needs no data."""
    from derainbench.bench.gpu_check import DEVICE, PARTS, Outcome, findings_of
    from derainbench.plan.settings import load_settings

    started, outcomes = time.monotonic(), []
    load_settings({"scale": scale})  # A wrong name is refused at once.
    for part in (DEVICE, *PARTS):
        print(part.title, flush=True)
        for finding in findings_of(part, device, scale, started + 60 * minutes * part.due):
            print(f"  {finding.outcome:10}  {finding.text}", flush=True)
            outcomes.append(finding.outcome)
        if part is DEVICE and Outcome.FAILED in outcomes:
            break
    if Outcome.FAILED in outcomes:
        print("FAILED: mend what is marked above before a long run.")
        sys.exit(1)
    if Outcome.UNFINISHED in outcomes:
        print(f"UNFINISHED: nothing failed, but the time ran out. Run it again with --minutes {2 * minutes:g}.")
        sys.exit(_UNFINISHED_STATUS)
    print("PASSED: this GPU is fit for the scale." if device == "cuda" else "PASSED on the CPU. No GPU was checked.")


def print_instructions(as_json: bool) -> None:
    if not find_spec("triton"):
        raise UserError("counting the instructions needs Triton. Run: pip install triton")
    from derainbench.bench.instructions import scan_costs

    costs = list(scan_costs())
    if as_json:
        return print_json({"results": costs})
    rows = [[c["name"], f"{c['instructions_per_update']:.0f}", c["registers"], c["spilled_bytes"]] for c in costs]
    print_columns([["Triton scan on an H100, both passes", "instructions per update", "registers", "spilled"], *rows])
