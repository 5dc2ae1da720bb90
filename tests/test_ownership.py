"""No command changes or removes a file that it did not write."""

import shutil
from pathlib import Path

import pytest
from jobs import run_jobs

from derainbench.support.ownership import LEDGER_FILE, Ledger, NotOurs

VERSION_1 = Path(__file__).parent / "formats" / "1"
SWAP = {"tables": "freqmamba_spectrum_swap", "results": "out"}
FILE = Path("out/a.txt")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def ledger():
    Ledger(Path("out"), "one").write(FILE, "first")
    return Ledger(Path("out"), "one")


def test_a_command_replaces_its_own_file_also_in_a_copied_folder(ledger):
    ledger.write(FILE, "second")
    Ledger(copy := shutil.copytree("out", Path("copy")), "one").write(copy / "a.txt", "third")
    assert (FILE.read_text(), (copy / "a.txt").read_text()) == ("second", "third")


@pytest.mark.parametrize("change", ["edited", "another command", "link", "ledger lost"])
def test_any_other_file_stays(ledger, change):
    if change == "edited":
        FILE.write_text("mine")
    elif change == "another command":
        ledger = Ledger(Path("out"), "two")
    elif change == "link":
        FILE.symlink_to(FILE.rename("elsewhere").resolve())
    else:
        ledger.path.write_text("damaged\n")
    before = FILE.read_text()
    for action in (lambda: ledger.write(FILE, "second"), lambda: ledger.remove(FILE)):
        with pytest.raises(NotOurs, match=r"out/a\.txt"):
            action()
    assert FILE.read_text() == before


def test_a_crash_between_the_entry_and_the_file_disowns_nothing(ledger):
    ledger.enter({FILE: "0" * 64})
    with ledger.path.open("a") as file:
        file.write('[1, "one", "b.t')
    ledger.write(FILE, "second")
    assert Ledger(Path("out"), "one").owns(FILE)


@pytest.mark.parametrize("name", ["scores.csv", "report.html", "figures/training_curves.png"])
def test_report_writes_nothing_if_a_foreign_file_is_in_the_way(cli, name):
    (foreign := Path("out", name)).parent.mkdir(parents=True)
    foreign.write_text("mine")
    assert name in cli("report", VERSION_1, "-o", "out", fails=True)
    assert contents("out") == {foreign: b"mine"}


def test_report_runs_again_over_its_output_and_in_a_folder_of_version_1(cli):
    for _ in range(2):
        cli("report", VERSION_1, "-o", "out")
    cli("report", shutil.copytree(VERSION_1, Path("old")))
    assert Path("old/cells.csv").read_text() == Path("out/cells.csv").read_text()
    assert Path("old/record.json").read_bytes() == (VERSION_1 / "record.json").read_bytes()


def test_the_committed_record_takes_no_other_results(cli):
    before = contents(recorded := shutil.copytree(VERSION_1, Path("results/recorded")))
    assert "another run" in cli("report", VERSION_1, "-o", recorded, fails=True)
    cli("report", recorded)
    after = contents(recorded)
    assert before.items() < after.items()
    assert {path.name for path in after.keys() - before} == {"report.html", LEDGER_FILE}


def test_the_workflow_clears_its_outdated_tables_and_no_others(cli):
    run_jobs(SWAP)
    Path("out/tables/freqmamba_table1.tex").write_text("mine")
    Path("out/tables/freqmamba_spectrum_swap.md").write_text("edited")
    run_jobs(SWAP | {"tables": "freqmamba_harness_check"})
    kept = {path.name for path in Path("out/tables").iterdir() if "harness" not in path.name}
    assert kept == {"freqmamba_table1.tex", "freqmamba_spectrum_swap.md"}
    assert "another run" in cli("report", VERSION_1, "-o", "out", fails=True)
