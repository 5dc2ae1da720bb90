"""Checkpoints and finished weights: safetensors files with a versioned, checksummed record."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from derainbench.methods.weights_records import ENTRY, DamagedFile, parse_record, read_entry, record_text
from derainbench.support.files import write_atomically


def encode_tensors(tensors: Mapping[str, Tensor], record: Mapping[str, Any]) -> bytes:
    plain = {
        name: t.detach().to("cpu", copy=True, memory_format=torch.contiguous_format) for name, t in tensors.items()
    }
    text = record_text(record)
    return safetensors.torch.save(plain, {ENTRY: f"{_checksum(plain, text)} {text}"})


def write_tensors(path: Path, tensors: Mapping[str, Tensor], record: Mapping[str, Any]) -> None:
    write_atomically(path, encode_tensors(tensors, record))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The record is empty for a safetensors file from elsewhere."""
    entry = read_entry(path)
    with safetensors.safe_open(path, "pt") as file:
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    if entry is None:
        return tensors, {}
    checksum, text = entry
    if checksum != _checksum(tensors, text):
        raise DamagedFile(f"{path} is damaged: its checksum does not match")
    return tensors, parse_record(path, text)


def _checksum(tensors: Mapping[str, Tensor], text: str) -> str:
    checksum = hashlib.sha256(text.encode())
    for name in sorted(tensors):
        checksum.update(name.encode())
        checksum.update(tensors[name].flatten().view(torch.uint8).numpy().data)
    return checksum.hexdigest()


def network_part(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix("network."): t for name, t in tensors.items() if name.startswith("network.")}
