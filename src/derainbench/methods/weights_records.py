"""What a checkpoint or a file of weights says of itself, in any version. Imports no torch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors

from derainbench.support.errors import UserError
from derainbench.support.files import check_format

FORMAT = 2
# The checksum and the record share one entry, because safetensors writes several in an order that varies.
ENTRY = "derainbench"


class DamagedFile(UserError):
    pass


def record_text(record: Mapping[str, Any]) -> str:
    return json.dumps({**record, "format": FORMAT, "architecture": _architecture(record)})


def parse_record(path: Path, text: str) -> dict[str, Any]:
    """The record as the newest format has it. Its `format` stays the one that the file was written in."""
    try:
        record = json.loads(text)
        check_format(path, record["format"], FORMAT)
        return _from_version_1(record) if record["format"] == 1 else record
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedFile(f"{path} is damaged: its record cannot be read") from error


def read_entry(path: Path) -> tuple[str, str] | None:
    """The checksum and the record's text, or None for a safetensors file from elsewhere. Reads no tensor."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            entry = (file.metadata() or {}).get(ENTRY)
    except safetensors.SafetensorError as error:
        raise DamagedFile(f"{path} is damaged: {error}") from error
    if entry is None:
        return None
    checksum, _, text = entry.partition(" ")
    return checksum, text


def read_record(path: Path) -> dict[str, Any]:
    """Empty for a safetensors file from elsewhere."""
    entry = read_entry(path)
    return parse_record(path, entry[1]) if entry else {}


def method_of(record: Mapping[str, Any]) -> str:
    return str(record["card"].get("longer_run_of") or record["card"]["name"])


def _architecture(record: Mapping[str, Any]) -> str:
    return str(record.get("card", {}).get("network") or "").rpartition(".")[2]


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    card, architecture = record["card"], _architecture(record)
    name, arguments = card["name"], card["arguments"]
    card["longer_run_of"] = name.removesuffix("-longer") if name.endswith("-longer") else None
    if architecture == "GridDehazeNet":
        arguments["signed_input"] = False  # It was given images in [0, 1].
    if architecture == "FreqMamba":
        # Any text switched a branch on, "no" included.
        for switch in arguments.keys() & {"fourier", "band", "spatial_mamba", "prior"}:
            arguments[switch] = bool(arguments[switch])
    return record | {"architecture": architecture}
