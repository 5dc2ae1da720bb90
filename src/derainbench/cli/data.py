"""Commands on the data folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from derainbench.cli.common import command_group, print_columns, say
from derainbench.support.errors import UserError

if TYPE_CHECKING:
    from derainbench.datasets.importing.sets import OwnSet
    from derainbench.datasets.splits import Split

app = command_group("Import, fetch, list and audit data. It lives in ./data, or where DERAINBENCH_DATA points.")

Source = Annotated[Path, Argument(metavar="PATH", help="A folder, or a zip or tar archive. It is never changed.")]
Replace = Annotated[bool, Option("--replace", help="Discard what was imported under this name before.")]
Track = Annotated[bool, Option(help="In a checkout, record the data folder in data.dvc.")]


@app.command("list")
def list_data() -> None:
    """Show what is imported, and how to get the rest."""
    from derainbench.datasets.assets import assets
    from derainbench.datasets.catalogue import catalogue
    from derainbench.datasets.demo import DEMO_SETS
    from derainbench.datasets.obtaining import import_command
    from derainbench.datasets.store import imported_names, open_dataset
    from derainbench.support.locations import data_folder

    rows, imported = [["name", "status", "details"]], imported_names()
    for name in imported:
        try:
            rows += [[name, "imported", _describe(split)] for split in open_dataset(name).splits.values()]
        except UserError as error:
            rows.append([name, "damaged", str(error)])
    rows += [[name, "imported", asset.title] for name, asset in assets().items() if asset.is_imported]
    rows += [
        [f"{p.parent.name} on {p.name}", "imported", "result images"] for p in data_folder().glob("results/*/[!.]*/")
    ]
    rows += [[name, "built in", "synthetic, made on first use"] for name in DEMO_SETS]
    missing = [name for name in catalogue() if name not in imported]
    missing += [name for name, asset in assets().items() if not asset.is_imported]
    rows += [[name, "missing", import_command(name)] for name in missing]
    print_columns(rows)


def _describe(split: "Split") -> str:
    from derainbench.datasets.editions import edition_label

    kind, scenes = "pairs" if split.has_truth else "photos", len(set(split.scenes.values()))
    facts = [
        f"{split.name}: {len(split.pairs)} {kind} of {scenes} scenes",
        f"digest {split.digest}",
        edition_label(split),
    ]
    return ", ".join(filter(None, facts))


@app.command("import")
def import_data(
    name: Annotated[str, Argument(help="A name from 'data list', 'weights', or a new name for your own set.")],
    source: Source,
    own: Annotated[bool, Option("--own", help="It is your own set. Implied by the next four options.")] = False,
    split: Annotated[
        Literal["train", "test"] | None, Option(help="Unless it has train and test folders; test by default.")
    ] = None,
    task: Annotated[Literal["rain", "dark", "haze"] | None, Option(help="Rain by default.")] = None,
    left: Annotated[Literal["input", "target"] | None, Option(help="Pairs lie side by side, this on the left.")] = None,
    unpaired: Annotated[bool, Option("--unpaired", help="Photos without ground truth.")] = False,
    replace: Replace = False,
    track: Track = True,
) -> None:
    """Check a data set, BIQI's models or released weights, and copy them into the data folder."""
    from derainbench.datasets.importing.sets import OwnSet

    is_own = own or unpaired or any((split, task, left))
    _import(name, source, OwnSet(split or "test", task or "rain", left, unpaired) if is_own else None, replace)
    _track(track)


def _import(name: str, source: Path, own: "OwnSet | None", replace: bool, pinned_only: bool = False) -> None:
    from derainbench.datasets.assets import ALL_WEIGHTS, assets
    from derainbench.datasets.editions import looks_swapped
    from derainbench.datasets.importing.assets import import_assets
    from derainbench.datasets.importing.sets import import_dataset

    if own is None and name.casefold() in (*assets(), ALL_WEIGHTS):
        for asset in import_assets(name.casefold(), source, replace):
            print(f"imported {asset.title}")
        return
    for split in import_dataset(name, source, own, replace, pinned_only).splits.values():
        print(f"imported {split.dataset}, {_describe(split)}")
        if looks_swapped(split):
            say("warning: its inputs and ground truth look swapped")


def _track(wanted: bool) -> None:
    from derainbench.datasets.importing import tracking

    if wanted and tracking.is_tracked() and tracking.track():
        say("data.dvc now pins the data folder as it is here. Commit it to share it, or undo: git checkout data.dvc")


@app.command()
def fetch(
    name: Annotated[str, Argument(help="A name from 'data list'.")],
    url: Annotated[
        str | None, Option(help="A mirror: a link to an archive, or with --commit a git repository.")
    ] = None,
    commit: Annotated[str | None, Option(help="The mirror's commit.")] = None,
    sha256: Annotated[str | None, Option(help="The checksum of the mirror's archive.")] = None,
    replace: Replace = False,
    track: Track = True,
) -> None:
    """Download, verify and import."""
    from derainbench.datasets.assets import assets
    from derainbench.datasets.catalogue import Download, canonical_name, catalogue
    from derainbench.datasets.importing.fetching import fetched
    from derainbench.support.errors import unknown_name

    name = canonical_name(name)
    if (entry := catalogue().get(name) or assets().get(name)) is None:
        raise unknown_name("data set", name, [*catalogue(), *assets()])
    source = Download(url=url, commit=commit, sha256=sha256) if url else entry.source
    by_hand = f"Download it from {entry.page} and run: derainbench data import {name} PATH"
    if source is None:
        raise UserError(f"{entry.title} has no direct link. {by_hand}")
    say(f"fetching {source.url}")
    try:
        with fetched(source) as path:
            _import(name, path, None, replace, pinned_only=source.sha256 is None)
    except UserError as error:
        raise UserError(f"{error}\n{by_hand}") from error
    digests = [split.content_digest for split in catalogue()[name].splits.values()] if name in catalogue() else [name]
    if not (source.commit or source.sha256 or all(digests)):
        say("no checksum is on record for this download; its layout and count were checked")
    _track(track)


@app.command("import-results")
def import_results(method: str, test_set: str, source: Source, replace: Replace = False, track: Track = True) -> None:
    """Register a method's result images for a test set, to be scored into its row."""
    from derainbench.methods import registering

    print(f"imported {registering.import_results(method, test_set, source, replace)}")
    _track(track)


@app.command("import-weights")
def import_weights(method: str, file: Path, replace: Replace = False, track: Track = True) -> None:
    """Register released weights whose checksum is not on record: Restormer's and MPRNet's."""
    from derainbench.methods import registering

    print(f"imported {registering.import_weights(method, file, replace)}")
    _track(track)


@app.command()
def audit(output: Annotated[Path, Option("--output", "-o")] = Path("results/audit")) -> None:
    """Find the scenes that training sets share with test sets. Training leaves them out by default."""
    from derainbench.datasets import audit

    found = audit.audit(output)
    for (train, test), leaks in found.items():
        images = ", ".join(leak.training_image for leak in leaks[:40]) + ", ..." * (len(leaks) > 40)
        print(f"{train} and {test}: {len(leaks)} training images show a test scene" + f": {images}" * bool(leaks))
    print(f"The matches are side by side in {output}" if found else "Import a training set and a test set first.")
