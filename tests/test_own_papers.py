"""A researcher's own tables, from a file in the working folder."""

import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import torch
from jobs import run_jobs
from pictures import load, own_set, paired_folder, save

import derainbench
from derainbench.datasets.importing.sets import import_dataset
from derainbench.plan.graph import Plan
from derainbench.support.errors import UserError
from derainbench.support.locations import PROJECT
from derainbench.support.tidy import read_csv

BRIEF = {"recipe": {"iterations": 3, "patch": 32, "batch": 2}}
WALK_THROUGH = {"scale": "quick.yaml", "overrides": {"small-unet": BRIEF, "gsderainnet": BRIEF}}


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def write_the_manuals_files(page):
    """Each block whose first line names a file."""
    manual = (PROJECT / "docs" / page).read_text()
    for text, name in re.findall(r"```\w+\n(# (\S+\.(?:py|yaml))\n.*?)```", manual, re.DOTALL):
        write(name, text)
    return manual


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    """The manual's walk-through, on generated pictures whose sides are no multiples of 8."""
    os.chdir(folder := tmp_path_factory.mktemp("walked"))
    import_dataset("raintrainl", paired_folder("train", range(20, 26), width=45, height=37))
    import_dataset("rain100l", paired_folder("test", range(1, 5), width=45, height=37))
    write(weights := "data/weights/prenet/Rain100L/net_latest.pth", "")
    torch.save(derainbench.create("prenet").state_dict(), weights)
    write_the_manuals_files("adding-a-method.md")
    run_jobs(WALK_THROUGH)
    return folder


@pytest.fixture
def results(walked, tmp_path):
    shutil.copytree(walked, tmp_path, dirs_exist_ok=True)
    return Path("results/quick")


def seed_means(results, method):
    scores = pd.read_csv(results / "scores.csv").query("method == @method and protocol == 'y' and metric == 'psnr'")
    return scores.groupby("seed")["value"].mean().tolist()


def test_the_main_table_trains_only_what_has_no_weights(results):
    cells = {
        row["row"]: row for row in read_csv(results / "cells.csv") if (row["table"], row["metric"]) == ("main", "psnr")
    }
    assert {row: (cell["origin"], cell["seeds"]) for row, cell in cells.items()} == {
        "Input": ("computed", ""),
        "PReNet": ("authors-weights", ""),
        "GSDerainNet": ("trained", "0 1 2"),
        "Ours, no skips": ("trained", "0 1 2"),
        "Ours": ("trained", "0 1 2"),
    }
    assert len(list(results.glob("runs/*"))) == 9 and cells["PReNet"]["published"] == "37.48"
    assert load(results / "figures/mine_zoom.png").std() > 20
    assert not list(results.glob("*/freqmamba*"))


def test_an_ablation_gives_mean_spread_and_a_paired_test(results):
    full, ablated = seed_means(results, "small-unet"), seed_means(results, "small-unet-no-skips")
    rows = {row["Method"]: row for row in read_csv(results / "tables/mine_ablation.csv")}
    column = "Rain100L PSNR (dB)"
    found = [float(rows["Full"][f"{column} {kind}"]) for kind in ("measured", "sd")]
    assert found == pytest.approx([statistics.mean(full), statistics.stdev(full)], abs=0.005)
    low, mean, high = (float(rows["No skips"][f"{column} minus Full {kind}"]) for kind in ("low", "measured", "high"))
    assert low < mean < high and mean == pytest.approx(statistics.mean(ablated) - statistics.mean(full), abs=0.005)
    [claim] = [row for row in read_csv(results / "claims.csv") if (row["table"], row["metric"]) == ("ablation", "psnr")]
    assert [float(claim["ci_low"]), float(claim["ci_high"])] == pytest.approx([-high, -low], abs=0.005)
    ordinary = "supported" if high < 0 else "contradicted" if low > 0 else "unresolved"
    assert (claim["kind"], claim["evidence"], claim["verdict"], claim["trend"]) == ("comparison", "proxy", ordinary, "")
    for name in ("tables/mine_ablation.tex", "tables/mine_ablation.md", "report.html"):
        text = (results / name).read_text().replace("$\\pm$", "±").replace("$-$", "-").replace("\N{MINUS SIGN}", "-")
        assert f"{found[0]:.2f} ± {found[1]:.2f}" in text and f"{low:+.2f}, {high:+.2f}" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_the_tables_compile_in_latex(results):
    inputs = "".join(rf"\input{{{path}}}" for path in results.glob("tables/*.tex"))
    write(
        "all.tex",
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{inputs}\end{{document}}",
    )
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"], check=True)


def test_the_results_rebuild_without_the_paper_file_or_the_data(results, cli):
    for folder in ("papers", "models", "data"):
        shutil.rmtree(folder)
    cli("report", results, "-o", "again")
    again, first = (pd.read_csv(Path(folder, "cells.csv")) for folder in ("again", results))
    assert set(again.pop("scores").dropna()) == {"scores.csv", "costs.csv"} and again.pop("runs").isna().all()
    pd.testing.assert_frame_equal(again, first[again.columns])
    for name in ("claims.csv", "tables/mine_main.tex", "tables/mine_ablation.tex"):
        assert Path("again", name).read_text() == (results / name).read_text()


def test_evaluate_gives_the_workflows_number(results, cli):
    [weights] = results.glob("runs/small-unet_*_seed1_*/weights.safetensors")
    found = json.loads(cli("evaluate", "small-unet", "--data", "rain100l", "--weights", weights, "--json"))
    assert found["mean"]["psnr"] == pytest.approx(seed_means(results, "small-unet")[1])
    metrics = json.loads((results / "metrics.json").read_text())
    released = json.loads(cli("evaluate", "PReNet", "--data", "Rain100L", "--json"))
    assert released["mean"]["psnr"] == pytest.approx(metrics["prenet"]["Rain100L"]["psnr_y"], abs=1e-4)


def test_the_manuals_single_commands(results, cli):
    manual = write_the_manuals_files("adding-a-method.md")
    for command in re.findall(r"^ {4}derainbench ((?:cost|train|evaluate) .*?)(?: +#.*)?$", manual, re.MULTILINE):
        shorter = ["--set", "recipe.iterations=2"] if command.startswith("train") else []
        assert cli(*shlex.split(command), *shorter)


def test_editing_a_label_repeats_no_measurement(results):
    shutil.copy("data/weights/prenet/Rain100L/net_latest.pth", "models/best.pth")
    write("papers/labels.yaml", "tables: {1: {protocol: y, metrics: psnr, datasets: [rain100l], rows: [copy]}}")
    for trained_on in ("Rain13K", "RainTrainL"):
        write("models/copy.yaml", f"extends: prenet\nweights: [{{file: best.pth, trained_on: {trained_on}}}]")
        run_jobs({"scale": "quick.yaml", "tables": "labels"}, publish=["cells"])
        assert [row["trained_on"] for row in read_csv(results / "cells.csv")] == [trained_on]
        assert {row["trained_on"] for row in read_csv(results / "scores.csv")} == {trained_on}
    assert len(list(results.glob("scores/copy_*"))) == 1


def test_the_reference_pages_example():
    own_set("my-photos", "test", range(1, 5))
    for pair in (
        import_dataset("rain100l", paired_folder("test", range(5, 9), width=300, height=300)).split("test").pairs
    ):
        save(f"outputs/rain100l/{pair.name}_derained.png", load(pair.target) + 1)
    write_the_manuals_files("own-tables.md")
    run_jobs({"scale": "paper", "tables": "survey"})
    cells = {(row["row"], row["dataset"], row["metric"]): row for row in read_csv(Path("results/paper/cells.csv"))}
    theirs = cells["Their outputs", "Rain100L", "psnr"]
    assert (float(theirs["measured"]), theirs["published"]) == (pytest.approx(48.1308, abs=1e-4), "38.10")
    assert "derainbench data fetch prenet" in cells["PReNet", "Rain100L", "psnr"]["note"]
    assert Path("results/paper/figures/survey_figure1.png").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rows": ["prenett"]}, "Did you mean 'prenet'"),
        ({"protocol": "luma"}, "unknown protocol 'luma'"),
        ({"metrics": "lpips"}, "unknown metric 'lpips'"),
        ({"ablation_of": "full"}, "unknown row 'full'"),
        ({"published": {"input": {"Rain100": {"psnr": 1}}}}, "unknown data set 'Rain100'"),
        ({"published": {"input": {"rain100l": {"psnr": "26,9"}}}}, "26,9"),
        ({"rows": {"a": {"method": "prenet", "origin": "failed"}}}, "one of trained"),
        ({"colums": []}, "unknown key 'colums'"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(change, cause):
    table = {"protocol": "y", "metrics": "psnr", "datasets": ["rain100l"], "rows": ["input"]} | change
    write("papers/my paper.yaml", json.dumps({"tables": {"1": table}}))
    with pytest.raises(UserError, match=rf"my paper\.yaml.*{cause}"):
        Plan({"tables": "my_paper"})


def test_a_headline_must_name_a_score_of_the_papers_method():
    table = {"protocol": "y", "metrics": "psnr", "datasets": ["rain100l"], "rows": ["input"]}
    paper = {"method": "prenet", "headline": {"table": 1, "dataset": "rain100l"}, "tables": {"1": table}}
    write("papers/mine.yaml", json.dumps(paper))
    with pytest.raises(UserError, match=r"mine\.yaml: 'headline'"):
        Plan({"tables": "mine"})
