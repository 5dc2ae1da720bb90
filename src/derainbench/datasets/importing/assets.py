"""Imports fitted models and released weights. They are recognised by checksum, whatever their names and folders."""

import shutil
from pathlib import Path

from derainbench.datasets.assets import ALL_WEIGHTS, Asset, assets
from derainbench.datasets.importing.staging import install, unpacked, workspace
from derainbench.support.digests import file_digests
from derainbench.support.errors import UserError, some_of
from derainbench.support.locations import data_folder

# Every known file is far smaller, so a large download folder is not read through.
_MAX_BYTES = 64 * 2**20


def import_assets(name: str, source: Path, replace: bool = False) -> list[Asset]:
    """`name` is one asset, or `weights` for whichever methods' released weights the source holds."""
    wanted = [assets()[name]] if name != ALL_WEIGHTS else [a for a in assets().values() if a.folder.parts[0] == name]
    with workspace() as scratch:
        by_checksum = _files_by_checksum(source, scratch)
        complete = [asset for asset in wanted if by_checksum.keys() >= set(asset.files.values())]
        for asset in wanted:
            missing = [path for path, checksum in asset.files.items() if checksum not in by_checksum]
            if missing and (len(wanted) == 1 or len(missing) < len(asset.files)):
                raise UserError(f"{source} has no file with the checksum of {some_of(missing)}")
        if not complete:
            raise UserError(f"{source} holds none of the released weights that derainbench knows")
        for asset in complete:
            staged = scratch / "staged" / asset.folder / "files"
            for path, checksum in asset.files.items():
                target = staged / Path(path).relative_to(asset.folder)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(by_checksum[checksum], target)
                # BIQI's notice must travel with its files.
                for notice in by_checksum[checksum].parent.glob("[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]*"):
                    shutil.copyfile(notice, staged / notice.name)
            install(staged, data_folder() / asset.folder, replace)
    return complete


def _files_by_checksum(source: Path, scratch: Path) -> dict[str, Path]:
    if source.is_file() and source.suffix.lower() not in (".zip", ".tar", ".gz", ".tgz", ".xz", ".bz2"):
        paths = [source]
    else:
        paths = [path for path in unpacked(source, scratch).rglob("*") if path.is_file()]
        # Two methods' weights were released inside zip files of their code.
        for number, inner in enumerate(path for path in list(paths) if path.name.endswith("_training_code.zip")):
            paths += [path for path in unpacked(inner, scratch / str(number)).rglob("*") if path.is_file()]
    names = [str(path.resolve()) for path in paths if path.stat().st_size <= _MAX_BYTES]
    return {checksum: Path(name) for name, checksum in file_digests(source, names).items()}
