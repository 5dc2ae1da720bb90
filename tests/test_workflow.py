"""Through Snakemake itself."""

import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from jobs import run_jobs
from pictures import load, own_set, save
from processes import DERAINBENCH, SNAKEMAKE, run, write_tiny_scale

from derainbench.plan.graph import Plan
from derainbench.support.errors import UserError
from derainbench.support.tidy import read_csv

TABLE = Path("results/tiny/tables/gsderainnet_table4.md")
THREE_LAYERS = """
from torch import nn

def three_layers():
    return nn.Sequential(nn.Conv2d(3, 8, 5, padding=2), nn.ReLU(), nn.Conv2d(8, 8, 1), nn.Conv2d(8, 3, 5, padding=2))
"""


def rules_run(output):
    return re.findall(r"^\[\d+/\d+\] (?:write )?(\w+)", output, re.MULTILINE)


def test_going_back_to_earlier_settings_rebuilds_only_the_table():
    def build(*changes):
        return rules_run(run(*SNAKEMAKE, "gsderainnet_table4", *write_tiny_scale(), *changes))

    assert build() == ["train", "evaluate", "gsderainnet_table4"]
    first = TABLE.read_text()
    assert build() == []
    assert build("seeds=1") == ["train", "evaluate", "gsderainnet_table4"]
    assert TABLE.read_text() != first
    shutil.rmtree(".snakemake")
    assert build() == ["gsderainnet_table4"]
    assert TABLE.read_text() == first
    assert len(list(Path("results/tiny/runs").glob("*/weights.safetensors"))) == 2


def test_a_failed_job_leaves_failed_cells_and_is_tried_again():
    diverging = "overrides={gsderainnet-patch-32: {recipe: {learning_rate: 1e30}}}"
    scale = write_tiny_scale(methods=["gsderainnet", "gsderainnet-patch-32"])
    output = run(*SNAKEMAKE, "gsderainnet_table4", "cells", *scale, diverging, fails=True)
    assert re.search(r"1 failed:\n +gsderainnet-patch-32_demo-rain_seed0 failed: .*not finite", output)
    assert "Traceback" not in output
    cells = [row for row in read_csv(Path("results/tiny/cells.csv")) if row["dataset"] == "demo-rain"]
    assert {row["row"]: (row["origin"], bool(row["measured"])) for row in cells} == {
        "patch 32": ("failed", False),
        "patch 64": ("trained", True),
    }
    assert "| failed |" in TABLE.read_text() and "not finite" in TABLE.read_text()
    assert "FAILED: train gsderainnet-patch-32" in run(*SNAKEMAKE, "gsderainnet_table4", *scale, diverging, fails=True)


def test_a_whole_run_is_brief_and_fills_snakemakes_own_report():
    write_tiny_scale(tables="freqmamba_spectrum_swap")
    command = [*DERAINBENCH, "reproduce", "--scale", "tiny.yaml", "-o", "my {results}"]
    output = run(*command)
    jobs = len(rules_run(output))
    assert f"{jobs} of {jobs} jobs done" in output and "start with my {results}/report.html" in output
    assert len(output[output.index("[1/") :].splitlines()) <= jobs + 4
    assert "Nothing to be done" in run(*command)
    run(*command, "--report", "snakemake.zip")
    held = {Path(name).name for name in zipfile.ZipFile("snakemake.zip").namelist()}
    assert held >= {"freqmamba_spectrum_swap.tex", "freqmamba_figure2.png", "cells.csv"}


def test_the_workflow_spares_files_that_it_did_not_write():
    TABLE.parent.mkdir(parents=True)
    TABLE.write_text("mine")
    output = run(*SNAKEMAKE, "gsderainnet_table4", *write_tiny_scale(), fails=True)
    assert f"{TABLE} would be overwritten" in output and "Traceback" not in output
    assert [path.read_text() for path in Path("results").rglob("*") if path.is_file()] == ["mine"]


def test_a_config_error_is_one_line():
    output = run(*DERAINBENCH, "reproduce", "--config", "sead=1", fails=True)
    assert "unknown key 'sead'" in output and "Traceback" not in output


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"scale": "cup"}, "Did you mean 'cpu'"),
        ({"methods": "freqmanba"}, "Did you mean 'freqmamba'"),
        ({"tables": "table9"}, "unknown table 'table9'"),
        ({"overrides": {"prenet": {"recipe": {"batch": 0}}}}, "recipe.batch"),
        ({"results": "results/recorded"}, "committed record"),
        ({"seeds": 2**64}, "seeds"),
        ({"scale": "paper"}, "derainbench data import did-mdn PATH"),
    ],
)
def test_bad_settings_stop_the_plan(config, cause):
    with pytest.raises(UserError, match=cause):
        Plan(config)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scale_file_as_windows_saves_it(encoding):
    text = "extends: Demo\r\ndescription: été\r\noverrides:\r\n  FreqMamba: {recipe: {learning_rate: 3e-4}}\r\n"
    Path("mine.yaml").write_bytes(text.encode(encoding))
    plan = Plan({"scale": "mine.yaml"})
    recipe = plan.methods["freqmamba-no-band"].card.recipe
    assert (plan.settings.description, recipe.learning_rate, recipe.patch) == ("été", 0.0003, [64])


def test_plan_lists_missing_data_and_waiting_jobs(cli):
    write_tiny_scale()
    assert "2 jobs wait and 0 are done" in cli("plan", "--scale", "tiny.yaml")
    run_jobs({"scale": "tiny.yaml"}, publish=[])
    assert "0 jobs wait and 2 are done" in cli("plan", "--scale", "tiny.yaml")
    assert "data import did-mdn PATH" in cli("plan", "--scale", "paper")


def test_a_users_methods_join_the_papers_tables():
    Path("baselines").mkdir()
    Path("my_network.py").write_text(THREE_LAYERS)
    recipe = "{loss: {l1: 1}, iterations: 20, patch: 32, batch: 4, learning_rate: 3e-3}"
    Path("baselines/three-layers.yaml").write_text(
        f"title: Three layers\nnetwork: my_network.three_layers\nrecipe: {recipe}"
    )
    Path("baselines/mine.yaml").write_text("title: My method\nresults: {b: ../outputs}")
    for pair in own_set("b", "test", range(4)).pairs:
        save(f"outputs/{pair.name}_derained.png", load(pair.target) + 1)

    config = {"tables": "gsderainnet_table2", "methods": "three-layers,mine,gsderainnet", "synthetic": False}
    write_tiny_scale(further_tests={"rain": "b"})
    run_jobs({"scale": "tiny.yaml"} | config, publish=["cells"])
    cells = {row["row"]: row for row in read_csv(Path("results/tiny/cells.csv")) if row["dataset"] == "b"}
    assert cells["Three layers"]["origin"] == "trained"
    assert float(cells["My method"]["measured"]) == pytest.approx(48.1308, abs=1e-4)  # one grey level off
    costs = {row["method"]: row["params"] for row in read_csv(Path("results/tiny/costs.csv"))}
    assert int(costs["three-layers"]) == (3 * 25 + 1) * 8 + 9 * 8 + (8 * 25 + 1) * 3
    assert any("Three layers" in row["claim"] and row["measured"] for row in read_csv(Path("results/tiny/claims.csv")))


@pytest.mark.parametrize("arguments", [["--help"], ["data", "list"]])
def test_quick_commands_do_not_import_torch(arguments):
    own_set("b", "test", range(2))
    imports = run(sys.executable, "-X", "importtime", "-m", "derainbench", *arguments)
    assert " typer\n" in imports and " torch\n" not in imports


def test_planning_imports_no_heavy_library():
    program = "import sys; from derainbench.pipeline.workflow import Workflow; Workflow({}); print(*sys.modules)"
    assert {"torch", "matplotlib", "pandas"}.isdisjoint(run(sys.executable, "-c", program).split())


def test_a_table_can_keep_to_its_own_sets():
    plan = Plan({"scale": "demo", "tables": "freqmamba_table2,freqmamba_table3", "own_sets_only": "freqmamba_table3"})
    sets = {name: {cell.dataset for cell in cells} for name, cells in plan.cells.items()}
    assert sets["freqmamba_table3"] == {"Rain100L"} < sets["freqmamba_table2"]
