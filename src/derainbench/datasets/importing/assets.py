"""Imports fitted models and released weights. They are recognised by checksum, whatever their names and folders."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from derainbench.datasets.assets import ALL_WEIGHTS, Asset, assets
from derainbench.datasets.importing.staging import Workspace, workspace
from derainbench.support.digests import file_checksum
from derainbench.support.errors import UserError, some_of
from derainbench.support.locations import data_folder

# Every known file is far smaller, so a large download folder is not read through.
_MAX_BYTES = 64 * 2**20


def import_assets(name: str, source: Path, replace: bool = False) -> dict[str, Asset]:
    """`name` is one asset, or `weights` for whichever methods' released weights the source holds.

    Each file of weights serves alone, so a method's may come in several imports.
    """
    wanted = {
        key: asset for key, asset in assets().items() if key == name or (name == ALL_WEIGHTS and asset.is_weights)
    }
    with workspace(name) as work:
        by_checksum = _files_by_checksum(source, work)
        found = {key: asset for key, asset in wanted.items() if not by_checksum.keys().isdisjoint(asset.files.values())}
        if name != ALL_WEIGHTS:
            missing = [path for path, checksum in wanted[name].files.items() if checksum not in by_checksum]
            if missing and not (found and wanted[name].is_weights):
                raise UserError(f"{source} has no file with the checksum of {some_of(missing)}")
        if not found:
            raise UserError(f"{source} holds none of the released weights that derainbench knows")
        for key, asset in found.items():
            _install(work.of(key), asset, by_checksum, replace)
    return found


def _install(work: Workspace, asset: Asset, by_checksum: Mapping[str, Path], replace: bool) -> None:
    destination = data_folder() / asset.folder
    for path, checksum in asset.files.items():
        if original := by_checksum.get(checksum):
            shutil.copyfile(original, work.staged(data_folder() / path))
            # BIQI's notice must travel with its files.
            for notice in original.parent.glob("[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]*"):
                if notice.is_file() and not (destination / notice.name).exists():
                    shutil.copyfile(notice, work.staged(destination / notice.name))
    work.install(destination, replace)


def _files_by_checksum(source: Path, work: Workspace) -> dict[str, Path]:
    if source.is_file() and source.suffix.lower() not in (".zip", ".tar", ".gz", ".tgz", ".xz", ".bz2"):
        paths = [source]
    else:
        paths = [path for path in work.unpacked(source).rglob("*") if path.is_file()]
    # Two methods' weights were released inside zip files of their code.
    for inner in [path for path in paths if path.name.endswith("_training_code.zip")]:
        paths += [path for path in work.unpacked(inner).rglob("*") if path.is_file()]
    return {file_checksum(path): path for path in paths if path.stat().st_size <= _MAX_BYTES}
