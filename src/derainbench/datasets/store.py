"""Finds data sets by name: the imported ones, and the demo's."""

from derainbench.datasets.catalogue import canonical_name, catalogue
from derainbench.datasets.demo import DEMO_SETS, demo_dataset
from derainbench.datasets.obtaining import import_command
from derainbench.datasets.splits import MANIFEST, Dataset, read_dataset
from derainbench.support.errors import UserError, unknown_name
from derainbench.support.locations import data_folder


def title(name: str) -> str:
    return catalogue()[name].title if name in catalogue() else name


def imported_names() -> list[str]:
    return sorted(path.parent.name for path in data_folder().glob(f"[!.]*/{MANIFEST}"))


def is_available(name: str) -> bool:
    return name in DEMO_SETS or (data_folder() / name / MANIFEST).exists()


def check_known(typed: str) -> str:
    name = canonical_name(typed)
    if name not in catalogue() and not is_available(name):
        raise unknown_name("data set", typed, {*catalogue(), *DEMO_SETS, *imported_names()})
    return name


def open_dataset(typed: str) -> Dataset:
    name = check_known(typed)
    if name in DEMO_SETS:
        return demo_dataset(name)
    if not is_available(name):
        raise UserError(f"{title(name)} is not in {data_folder()}. Run: {import_command(name)}")
    return read_dataset(data_folder() / name, name)
