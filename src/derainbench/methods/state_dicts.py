"""Finds a network's tensors in a checkpoint by what fits. No tensor is left as it was initialised."""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from derainbench.support.errors import UserError, some_of

State = Mapping[str, Tensor]

_AVERAGE = re.compile("(?<![A-Za-z])ema|EMA|Ema")
# The optimiser's state in a flat file, and the counts that the profiler thop leaves in each layer.
_NOT_THE_NETWORKS = re.compile(r"^optimi[sz]er|\btotal_(ops|params)$")
_BATCH_COUNT = "num_batches_tracked"


@dataclass(frozen=True)
class Entry:
    name: str  # the keys that lead to it, then its prefix; empty for a bare state dict
    tensors: dict[str, Tensor]


def fitting_entry(content: Any, expected: State, path: Path, title: str) -> Entry:
    """The one entry that fits the state dict `expected`. An average of the weights is preferred, as authors do."""
    entries = list(_entries(content, expected))
    if not entries:
        raise UserError(f"{path} holds no state dict. Save one with torch.save(network.state_dict(), FILE)")
    fitting = [entry for entry in entries if not _misfits(entry.tensors, expected)]
    if not fitting:
        nearest = max(entries, key=lambda entry: len(entry.tensors.keys() & expected.keys()))
        raise _refusal(path, title, _misfits(nearest.tensors, expected))
    chosen = max(fitting, key=_marks_of_an_average)
    if broken := [name for name, tensor in chosen.tensors.items() if not tensor.isfinite().all()]:
        raise _refusal(path, title, {"not finite": broken})
    rivals = [entry for entry in fitting if _marks_of_an_average(entry) == _marks_of_an_average(chosen)]
    if not all(torch.equal(rival.tensors[name], tensor) for rival in rivals for name, tensor in chosen.tensors.items()):
        names = some_of([f"'{rival.name}'" for rival in rivals])
        raise UserError(
            f"{path} holds different weights that all fit {title}: {names}. Save the one you want as its own file."
        )
    return chosen


def _marks_of_an_average(entry: Entry) -> int:
    """Counted, since an `ema` entry may hold an `ema_model` and an `online_model`."""
    return len(_AVERAGE.findall(entry.name))


def _entries(content: Any, expected: State) -> Iterator[Entry]:
    needed = [name for name in expected if not name.endswith(_BATCH_COUNT)]
    # Older PyTorch kept no count of batches, and inference does not use it.
    counts = {name: tensor for name, tensor in expected.items() if name.endswith(_BATCH_COUNT)}
    for place, group in tensor_groups(content):
        # From either end of the network, so that a file that lacks a tensor can still be told what it lacks.
        ends = needed[:1] + needed[-1:]
        prefixes = {name.removesuffix(end) for name in group for end in ends if name.endswith(end)}
        for prefix in sorted(prefixes) or [""]:
            inside = {name.removeprefix(prefix): tensor for name, tensor in group.items() if name.startswith(prefix)}
            own = {name: t for name, t in inside.items() if name in expected or not _NOT_THE_NETWORKS.search(name)}
            yield Entry((place + prefix).rstrip("/"), counts | own)


def tensor_groups(content: Any) -> Iterator[tuple[str, dict[str, Tensor]]]:
    """The tensors that lie directly in each mapping, at any depth, with the keys that lead there."""
    waiting, seen = deque([("", content)]), set()
    while waiting:
        place, value = waiting.popleft()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, dict):
            items = list(dict.items(value))  # A stand-in may have an attribute named `items`.
            # torch.compile adds this to the names of whatever part it compiled.
            tensors = {str(key).replace("_orig_mod.", ""): item for key, item in items if isinstance(item, Tensor)}
            if tensors:
                yield place, tensors
        else:
            items = list(enumerate(value)) if isinstance(value, list | tuple) else []
        waiting += [(f"{place}{key}/", item) for key, item in items if isinstance(item, dict | list | tuple)]


def _misfits(given: State, expected: State) -> dict[str, list[str]]:
    faults = {
        "missing": [name for name in expected if name not in given],
        "unexpected": [name for name in given if name not in expected],
        "of another shape": [name for name in expected if name in given and given[name].shape != expected[name].shape],
    }
    return {fault: names for fault, names in faults.items() if names}


def _refusal(path: Path, title: str, faults: Mapping[str, list[str]]) -> UserError:
    listed = (f"{len(names)} {fault} ({some_of(names, 2)})" for fault, names in faults.items())
    return UserError(f"{path} does not fit {title}. Tensors: {'; '.join(listed)}")
