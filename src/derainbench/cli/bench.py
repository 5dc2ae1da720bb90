"""The benchmark command."""

from typing import Annotated, Any

from typer import Argument, Option

from derainbench.bench.names import Benchmark
from derainbench.cli.common import JsonFlag, print_columns, print_json
from derainbench.cli.gpu import print_instructions

_HELP = f"One of {', '.join(Benchmark)}. By default all, in about ten minutes."


def bench(
    name: Annotated[str | None, Argument(help=_HELP)] = None,
    quick: Annotated[bool, Option("--quick", help="Tiny inputs: checks agreement, and says little of speed.")] = False,
    instructions: Annotated[bool, Option("--instructions", help="Only count those of the GPU scan.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Time this project beside its peers, after checking that their outputs agree. Use an idle machine."""
    from derainbench.bench.suite import run_benchmarks
    from derainbench.ops.tensors import best_device
    from derainbench.support.machine import describe_machine

    if instructions:
        return print_instructions(as_json)
    machine, outcomes = describe_machine(best_device()), run_benchmarks(name, quick)
    if as_json:
        return print_json({"machine": machine, "results": list(outcomes)})
    for outcome in outcomes:
        _print_outcome(outcome)
    print(", ".join(f"{key} {value}" for key, value in machine.items()))


def _print_outcome(outcome: dict[str, Any]) -> None:
    verdict = f": {outcome['ratio']:.1f}x the fastest peer" if outcome["ratio"] else ""
    print(f"{outcome['name']}{verdict}")
    rows = [
        [
            f"  {side['name']}",
            f"{1000 * side['seconds']:.1f} ms",
            f"{1000 * side['fastest']:.1f} to {1000 * side['slowest']:.1f} in {side['runs']} runs",
            f"{side['ratio']:.1f}x",
            "" if side["peak_mb"] is None else f"{side['peak_mb']:.0f} MB",
        ]
        for side in outcome["sides"]
    ]
    print_columns(rows)
    if bound := outcome["yardstick"]:
        print(f"  {outcome['sides'][0]['seconds'] / bound['seconds']:.1f} times {bound['name']}")
    for name, reason in outcome["skipped"].items():
        print(f"  without {name}: {reason}")
    print(flush=True)
