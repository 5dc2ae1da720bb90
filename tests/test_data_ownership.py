"""No data command changes or removes a file that it did not write."""

import shutil
from pathlib import Path

import pytest
import torch
from commands import files_in, remedy
from pictures import load, own_set, paired_folder, save, scene
from shared_files import shared

from derainbench.datasets.store import open_dataset
from derainbench.methods.building import build_network
from derainbench.methods.library import load_card
from derainbench.support.ownership import LEDGER_FILE

LEDGER = Path("data", LEDGER_FILE)
with_and_without_ledger = pytest.mark.parametrize("has_ledger", [True, False])


def import_mine(cli, source, *options, fails=False):
    return cli("data", "import", "mine", source, "--own", *options, fails=fails)


@pytest.mark.parametrize("raw", ["data/mine", "data/mine/test"])
@pytest.mark.parametrize("source", ["data", "data/mine", "elsewhere"])
def test_a_raw_folder_in_the_data_folder_survives(cli, raw, source):
    paired_folder("elsewhere", [3])
    before = files_in(paired_folder(raw, [1, 2]))
    assert "data/mine" in import_mine(cli, source, "--replace", fails=True)
    assert files_in("data") == before


@with_and_without_ledger
def test_replacing_a_set_keeps_the_users_files(cli, has_ledger):
    own_set("mine", "train", [1, 2])
    if not has_ledger:
        LEDGER.unlink()
    Path("data/mine/notes.txt").write_text("mine")
    archive = shutil.make_archive("data/mine/new", "zip", paired_folder("new", [3]))
    import_mine(cli, archive, "--replace")
    assert {path.name for path in Path("data/mine").iterdir()} == {"notes.txt", "new.zip", "manifest.json", "test"}


@with_and_without_ledger
def test_importing_the_same_files_again_touches_nothing(cli, has_ledger):
    own_set("mine", "test", [1, 2])
    if not has_ledger:
        LEDGER.unlink()
    before = {path: path.stat().st_ctime_ns for path in files_in("data/mine")}
    import_mine(cli, "download/mine")
    import_mine(cli, "download/mine", "--replace")
    assert {path: path.stat().st_ctime_ns for path in files_in("data/mine")} == before


@with_and_without_ledger
def test_the_remedy_for_a_missing_file_works(cli, has_ledger):
    digest = own_set("mine", "train", [1, 2]).digest
    if not has_ledger:
        LEDGER.unlink()
    Path("data/mine/train/input/1.png").unlink()
    command = remedy(next(line for line in cli("data", "list").splitlines() if "missing file" in line))
    cli(*("download/mine" if word == "PATH" else word for word in command))
    assert open_dataset("mine").split("train").digest == digest


@with_and_without_ledger
@pytest.mark.parametrize("file", ["test/input/1.png", "test/input/added.png", "manifest.json"])
def test_an_edited_or_added_file_is_kept_until_the_user_moves_it(cli, has_ledger, file):
    digest = own_set("mine", "test", [1, 2]).digest
    if not has_ledger:
        LEDGER.unlink()
    (path := Path("data/mine", file)).write_text("the user's")
    assert import_mine(cli, "download/mine", "--replace", fails=True).startswith(f"error: {path} would be")
    assert path.rename("moved").read_text() == "the user's"
    import_mine(cli, "download/mine")
    assert open_dataset("mine").split("test").digest == digest


@pytest.mark.parametrize("failing", range(7))
def test_an_interrupted_replacement_leaves_the_old_set(cli, monkeypatch, failing):
    own_set("mine", "test", [1])
    before, rename, calls = files_in("data/mine"), Path.rename, iter(range(99))

    def flaky(source, target):
        if next(calls) == failing:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", flaky)
    import_mine(cli, paired_folder("new", [2, 3]), "--replace", fails=True)
    assert files_in("data/mine") == before


def test_only_our_own_abandoned_scratch_is_cleared():
    ours, theirs = (save(f"data/{name}/a.png", scene(0)) for name in (".derainbench-importing-x", ".importing-notes"))
    own_set("mine", "test", [1])
    assert (ours.exists(), theirs.exists()) == (False, True)


def test_an_audit_touches_only_its_own_files(cli):
    own_set("a", "train", [1, 2])
    own_set("b", "test", [2])
    foreign = save("out/leaks_of_mine.png", scene(0))
    (table := Path("out/leaks.csv")).write_text("mine")
    before = files_in("out")
    assert "out/leaks.csv" in cli("data", "audit", "-o", "out", fails=True)
    assert files_in("out") == before
    table.unlink()
    cli("data", "audit", "-o", "out")
    assert len(list(Path("out").glob("*.png"))) == 2
    shutil.rmtree("data/b")
    cli("data", "audit", "-o", "out")
    assert list(Path("out").glob("*.png")) == [foreign]


def results(folder, offset=0):
    for n in (1, 2):
        save(f"{folder}/{n}_derained.png", scene(n + offset))
    return folder


def test_results_are_stored_under_the_names_of_their_pairs(cli):
    own_set("mine", "test", [1, 2])
    results("all/other", 5)
    results("all/Mine")
    cli("data", "import-results", "spair", "mine", "all")
    assert (load(load_card("spair").results_folder("mine") / "2.png") == scene(2)).all()
    assert "--replace" in cli("data", "import-results", "spair", "mine", "all/other", fails=True)


def test_replacing_results_keeps_a_zip_among_them(cli):
    own_set("mine", "test", [1, 2])
    cli("data", "import-results", "spair", "mine", results("first"))
    archive = Path(shutil.make_archive("data/results/spair/mine/second", "zip", results("second", 5)))
    cli("data", "import-results", "spair", "mine", archive, "--replace")
    assert archive.exists() and (load(archive.with_name("1.png")) == scene(6)).all()


def test_bad_results_are_named_and_nothing_arrives(cli):
    own_set("mine", "test", [1, 2])
    save(f"{results('out')}/2_derained.png", scene(2, 47))
    message = cli("data", "import-results", "spair", "mine", shutil.make_archive("out", "zip", "out"), fails=True)
    assert "out.zip/2_derained.png is 47 x 40" in message and not Path("data/results").exists()


def card_with(file, name="mine"):
    Path("models").mkdir(exist_ok=True)
    Path(f"models/{name}.yaml").write_text(f"extends: prenet\nweights: [{{file: '{file}'}}]")


def random_weights(path, method="prenet"):
    torch.save(build_network(load_card(method)).state_dict(), path)
    return Path(path)


def test_replacing_weights_keeps_those_of_other_methods(cli):
    card_with("best.pth")
    card_with("other/best.pth", "other")
    card_with("best.pth", "rival")
    first, second = random_weights("first.pth"), random_weights("second.pth")
    for method in ("other", "mine"):
        cli("data", "import-weights", method, first)
    assert "--replace" in cli("data", "import-weights", "mine", second, fails=True)
    cli("data", "import-weights", "mine", second, "--replace")
    assert "no such file" in cli("restore", save("a.png", scene(0)), "-o", "b.png", "--method", "rival", fails=True)
    cli("data", "import-weights", "rival", first, "--replace")
    by_method = {"mine": second, "other": first, "rival": first}
    wanted = {f"data/weights/{method}/best.pth": source for method, source in by_method.items()}
    assert files_in("data/weights") == {Path(name): source.read_bytes() for name, source in wanted.items()}


@pytest.mark.parametrize("file", ["{here}/home/best.pth", "../../home/best.pth"])
def test_weights_are_never_imported_outside_the_data_folder(cli, tmp_path, file):
    card_with(file.format(here=tmp_path))
    before = files_in(save("home/photo.png", scene(0)).parent)
    message = cli("data", "import-weights", "mine", random_weights("new.pth"), "--replace", fails=True)
    assert "outside the data folder" in message and files_in("home") == before


def test_weights_that_do_not_fit_or_would_not_be_used_are_refused(cli):
    card_with("best.pth")
    assert "does not fit" in cli("data", "import-weights", "mine", random_weights("a.pth", "zero-dce"), fails=True)
    random_weights("models/best.pth")
    assert "would never use" in cli("data", "import-weights", "mine", random_weights("b.pth"), fails=True)
    assert not Path("data/weights").exists()


def test_pinned_weights_can_be_completed_file_by_file(cli):
    Path("data/weights/umrl").mkdir(parents=True)
    shutil.copy(shared("weights/UMRL/Net_JORDER.pth"), "data/weights/umrl")
    assert "without Net_Rain800.pth" in cli("data", "import", "umrl", shared("weights/UMRL/Net_DIDMDN.pth"))
    cli("data", "import", "weights", shared("weights/UMRL"))
    assert len(list(Path("data/weights/umrl").glob("*.pth"))) == 3


def test_pinned_weights_are_vouched_for_by_their_checksum(cli):
    cli("data", "import", "zero-dce", released := shared("weights/Zero-DCE/Epoch99.pth"))
    LEDGER.unlink()
    cli("data", "import-weights", "zero-dce", random_weights("new.pth", "zero-dce"), "--replace")
    cli("data", "import", "zero-dce", released, "--replace")
    assert Path("data/weights/zero-dce/Epoch99.pth").read_bytes() == released.read_bytes()
