import csv
import html
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from commands import remedy
from jobs import run_jobs
from pictures import own_set, paired_folder, save, scene
from processes import measured

from derainbench.datasets.importing.sets import import_dataset
from derainbench.papers.library import shipped_papers
from derainbench.plan.graph import Plan
from derainbench.report.cells import fill_cells
from derainbench.report.page.steps import next_steps
from derainbench.report.results import read_results
from derainbench.support.locations import PROJECT
from derainbench.support.tidy import read_csv, write_csv

AWKWARD = r"=1+1 <img src=x onerror=alert(1)> \input{x} 50% a_b & #|"
TINY = {"iterations": 4, "patch": 32, "batch": 2}
CONFIG = {
    "scale": "cpu",
    "results": "results",
    "methods": ["freqmamba-longer", "gsderainnet", "ddn", "awkward"],
    "method_seeds": {"gsderainnet": [0, 1]},
    "photos": "b",
    "further_tests": {"rain": ["rain100l", "b"]},
    "timing_seconds": 0.001,
    "overrides": {
        "freqmamba": {"arguments": {"width": 8, "blocks": [1, 0, 0, 0, 0, 0, 1]}},
        "gsderainnet": {"arguments": {"depth": 8}, "recipe": TINY},
    },
    "longer": {"freqmamba": {"recipe": TINY}},
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A folder in which the workflow has run, on generated pictures."""
    os.chdir(folder := tmp_path_factory.mktemp("finished"))
    import_dataset("rain800", paired_folder("train", range(20, 26)))
    import_dataset("rain100l", paired_folder("test", range(4)))
    own_set("b", "test", range(4, 7))
    for n in range(4):
        save(f"baselines/outputs/{n}.png", scene(n) + 1)
    Path("baselines/awkward.yaml").write_text(f"title: '{AWKWARD}'\nresults: {{rain100l: outputs}}")
    run_jobs(CONFIG)
    return folder


@pytest.fixture
def results(finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    return Path("results")


def test_every_published_cell_is_measured_or_says_how_to_be(results):
    published = read_csv(PROJECT / "workflow/papers/published.csv")
    cells = read_csv(results / "cells.csv")
    assert list(cells[0])[:13] == [
        *published[0],
        "measured",
        "ci_low",
        "ci_high",
        "origin",
        "trained_on",
        "budget",
        "note",
    ]
    kept = [[cell[key] for key in published[0]] for cell in cells if cell["published"]]
    assert len(kept) == 345 and sorted(kept) == sorted(list(row.values()) for row in published)
    for cell in cells:
        assert bool(cell["measured"]) == (cell["origin"] != "not-run")
        assert cell["measured"] or "derainbench " in cell["note"] or "pip " in cell["note"]
    assert len(list((results / "tables").iterdir())) == 3 * sum(
        len(paper.tables) for paper in shipped_papers().values()
    )


def test_a_cell_leads_back_to_its_runs_and_scores(results):
    for cell in (cell for cell in read_csv(results / "cells.csv") if cell["origin"] == "trained"):
        rows = [row for file in cell["scores"].split() for row in read_csv(results / file)]
        values = [float(r["value"]) for r in rows if (r["protocol"], r["metric"]) == (cell["protocol"], cell["metric"])]
        assert float(cell["measured"]) == pytest.approx(sum(values) / len(values))
        assert all((results / name / "weights.safetensors").exists() for name in cell["runs"].split())
        assert "the training set is partial: 6 of 700" in cell["note"]
        assert ("Rain100L is partial" in cell["note"]) == (cell["dataset"] == "Rain100L")
    assert {"trained", "authors-images", "computed"} < {cell["origin"] for cell in read_csv(results / "cells.csv")}


def test_one_changed_score_reaches_its_cell_table_and_report(results):
    [path] = results.glob("scores/awkward*/scores.csv")
    before, rows = measured(results), read_csv(path)
    next(row for row in rows if (row["protocol"], row["metric"]) == ("rgb", "psnr"))["value"] = 88.1308
    write_csv(path, list(rows[0]), rows)
    run_jobs(CONFIG, publish=["cells", "gsderainnet_table2", "report"])
    changed = {place: float(value) for place, value in measured(results).items() if value != before[place]}
    assert changed == {("gsderainnet", "2", AWKWARD, "Rain100L", "psnr"): pytest.approx(58.1308, abs=1e-4)}
    assert all("58.13" in (results / name).read_text() for name in ("tables/gsderainnet_table2.tex", "report.html"))


def test_removing_a_set_turns_only_its_cells_to_not_run(results):
    before, runs = measured(results), set(results.glob("runs/*"))
    shutil.rmtree("data/rain100l")
    run_jobs(CONFIG, publish=["cells"])
    assert measured(results) == {place: value for place, value in before.items() if place[3] != "Rain100L"} != before
    assert set(results.glob("runs/*")) == runs


def test_the_next_steps_commands_fill_its_cells(results, cli):
    stored = read_results(results)
    step = next(step for step in next_steps(fill_cells(stored), stored.record) if "test2800" in step.sets)
    *imports, rerun = step.commands
    for index, command in enumerate(imports, 1):
        folder = paired_folder(f"download{index}", range(100 * index, 100 * index + 4))
        cli(*remedy(command.replace("PATH", str(folder))))
    planned = {(c.table.name, c.row, c.dataset, c.metric) for c in Plan(CONFIG).all_cells if c.measurement}
    promised = {(cell.table_name, cell.row, cell.dataset, cell.metric) for cell in step.fills}
    assert len(promised & planned) >= 6 and rerun == "derainbench reproduce --scale cpu"


def test_names_stay_text_in_a_spreadsheet(results):
    for path in [*results.glob("*.csv"), *results.glob("tables/*.csv")]:
        assert not [cell for row in csv.reader(path.read_text().splitlines()) for cell in row if cell.startswith("=")]
    assert AWKWARD in {cell["row"] for cell in read_csv(results / "cells.csv")}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_every_table_compiles_in_latex(results):
    tables = [*results.glob("tables/*.tex"), *PROJECT.glob("results/recorded/tables/*.tex")]
    inputs = "".join(rf"\input{{{path}}}\clearpage" for path in tables)
    Path("all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{inputs}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"], check=True)
    assert not re.findall("Overfull.*|Float too large.*", Path("all.log").read_text(errors="replace"))


def test_names_stay_text_in_the_page(results):
    page = (results / "report.html").read_text()
    assert "<img src=x" not in page and AWKWARD in html.unescape(page)
    assert page.count('<div class="slider"') == 4


def test_the_demo_says_that_it_is_synthetic_and_gives_no_verdict():
    config = {"tables": "freqmamba_spectrum_swap", "results": "demo"}
    run_jobs(config)
    page = Path("demo/report.html").read_text()
    assert page.index("demo on synthetic data") < page.index("<h1>")
    assert {claim["verdict"] for claim in read_csv(Path("demo/claims.csv"))} == {"not run"}
    run_jobs(config | {"tables": "gsderainnet_table3"} | {"methods": "spair"}, publish=["gsderainnet_table3"])
    assert "derainbench data fetch biqi" in Path("demo/tables/gsderainnet_table3.md").read_text()
