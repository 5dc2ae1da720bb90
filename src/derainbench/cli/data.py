"""Commands on the data folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from derainbench.cli.common import command_group, print_columns, say
from derainbench.support.errors import UserError, some_of, unknown_name

if TYPE_CHECKING:
    from derainbench.datasets.importing.sets import SetRequest
    from derainbench.datasets.splits import Split

app = command_group("Import, fetch, list and audit data. It lives in ./data, or where DERAINBENCH_DATA points.")

_FOLDER_OR_ARCHIVE = Argument(metavar="PATH", help="A folder, or a zip or tar archive. It is never changed.")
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
    absent = [name for name in catalogue() if name not in imported]
    for name, asset in assets().items():
        if asset.is_imported:
            rows.append([name, "imported", asset.title])
        elif len(asset.missing) < len(asset.files):
            rows.append([name, "partial", _what_it_lacks(name)])
        else:
            absent.append(name)
    rows += [
        [f"{p.parent.name} on {p.name}", "imported", "result images"] for p in data_folder().glob("results/*/[!.]*/")
    ]
    rows += [[name, "built in", "synthetic, made on first use"] for name in DEMO_SETS]
    rows += [[name, "missing", import_command(name)] for name in absent]
    print_columns(rows)


def _what_it_lacks(asset: str) -> str:
    from derainbench.datasets.assets import assets
    from derainbench.datasets.obtaining import import_command

    return f"without {some_of([Path(name).name for name in assets()[asset].missing])}: {import_command(asset)}"


def _describe(split: Split) -> str:
    from derainbench.datasets.editions import edition_label

    kind = "pairs" if split.has_truth else "photos"
    facts = [f"{split.name}: {len(split.pairs)} {kind}", f"digest {split.digest}", edition_label(split)]
    return ", ".join(filter(None, facts))


@app.command("import")
def import_data(
    name: Annotated[str, Argument(help="A name from 'data list', 'weights', or a new name for your own set.")],
    source: Annotated[Path | None, _FOLDER_OR_ARCHIVE] = None,
    inputs: Annotated[
        Path | None, Option("--input", metavar="DIR", help="The degraded images. Replaces PATH, or lies in it.")
    ] = None,
    truths: Annotated[Path | None, Option("--target", metavar="DIR", help="Their ground truth.")] = None,
    split: Annotated[
        Literal["train", "test"] | None, Option(help="Unless its folders say so; test by default.")
    ] = None,
    own: Annotated[bool, Option("--own", help="It is your own set. Implied by the next three options.")] = False,
    task: Annotated[Literal["rain", "dark", "haze"] | None, Option(help="Rain by default.")] = None,
    left: Annotated[Literal["input", "target"] | None, Option(help="Pairs lie side by side, this on the left.")] = None,
    unpaired: Annotated[bool, Option("--unpaired", help="Photos without ground truth.")] = False,
    replace: Replace = False,
    track: Track = True,
) -> None:
    """Check a data set, BIQI's models or released weights, and copy them into the data folder."""
    from derainbench.datasets.catalogue import canonical_name, catalogue
    from derainbench.datasets.importing.sets import OwnSet, SetRequest

    if (inputs is None) != (truths is None) or not (source or inputs):
        raise UserError("give a PATH, or both --input DIR and --target DIR")
    if sum(map(bool, (inputs, left, unpaired))) > 1:
        raise UserError("--input, --left and --unpaired exclude each other")
    is_own = own or unpaired or task or left or (split and canonical_name(name) not in catalogue())
    own_set = OwnSet(split, task or "rain", left, unpaired) if is_own else None
    _import(SetRequest(name, source, inputs, truths, own_set, split, replace))
    _track(track)


def _import(request: SetRequest) -> None:
    from derainbench.datasets.assets import ALL_WEIGHTS, assets
    from derainbench.datasets.editions import looks_swapped
    from derainbench.datasets.importing.assets import import_assets
    from derainbench.datasets.importing.sets import import_request

    if request.source and request.own is None and (name := request.name.casefold()) in (*assets(), ALL_WEIGHTS):
        for key, asset in import_assets(name, request.source, request.replace).items():
            print(f"imported {asset.title}, {_what_it_lacks(key)}" if asset.missing else f"imported {asset.title}")
        return
    for split in import_request(request, say).splits.values():
        print(f"imported {split.dataset}, {_describe(split)}")
        if looks_swapped(split):
            say(f"warning: its inputs and ground truth look swapped, or its task is not '{split.task}' (see --task)")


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
    from derainbench.datasets.catalogue import Download, canonical_name
    from derainbench.datasets.importing.fetching import CannotFetch, fetched_request
    from derainbench.datasets.obtaining import manual_import_command, obtainable

    if (entry := obtainable().get(name := canonical_name(name))) is None:
        raise unknown_name("data set", name, obtainable())
    if (commit or sha256) and not url:
        raise UserError("--commit and --sha256 describe a mirror; give its --url too")
    mirror = Download(url=url, commit=commit, sha256=sha256) if url else None
    try:
        with fetched_request(name, mirror, replace, say) as request:
            _import(request)
    except CannotFetch as error:
        by_hand = f"Download it from {entry.page} and run: {manual_import_command(name, 'PATH')}"
        raise UserError(f"{error}\n{by_hand}") from error
    _track(track)


@app.command("import-results")
def import_results(
    method: str,
    test_set: str,
    source: Annotated[Path, _FOLDER_OR_ARCHIVE],
    replace: Replace = False,
    track: Track = True,
) -> None:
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
        line = f"{train} and {test}: {len(leaks)} training images show a test scene"
        print(f"{line}: {some_of([leak.training_image for leak in leaks], 40)}" if leaks else line)
    print(f"The matches are side by side in {output}" if found else "Import a training set and a test set first.")
