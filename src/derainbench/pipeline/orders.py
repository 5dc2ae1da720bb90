"""Hands planned jobs to workers, so that no worker has to plan. The files are scratch, and no stored format."""

import dataclasses
import hashlib
import io
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from derainbench.datasets.splits import Split
from derainbench.plan.jobs import Job
from derainbench.support.digests import digest
from derainbench.support.errors import UserError
from derainbench.support.files import write_atomically

SCRATCH = Path(".snakemake", "derainbench")
Order = tuple[Job, bool]  # and whether it may use a GPU


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Split):  # without its survey, which is large and in the cache
            return Split, tuple(getattr(value, field.name) for field in dataclasses.fields(value))
        return NotImplemented


def write_orders(orders: Mapping[str, Order]) -> None:
    """By the output that Snakemake will ask a worker for. They share one file, since jobs share their data sets."""
    buffer = io.BytesIO()
    _Pickler(buffer).dump(dict(orders))
    name = f"{hashlib.sha256(buffer.getvalue()).hexdigest()[:12]}.pickle"
    write_atomically(SCRATCH / name, buffer.getvalue())
    for output in orders:
        write_atomically(SCRATCH / digest(output), name)


def read_order(output: str) -> Order:
    try:
        orders: dict[str, Order] = pickle.loads((SCRATCH / (SCRATCH / digest(output)).read_text()).read_bytes())
    except FileNotFoundError:
        raise UserError(f"there is no order for {output}. The workflow cannot run with --no-hooks.") from None
    return orders[output]
